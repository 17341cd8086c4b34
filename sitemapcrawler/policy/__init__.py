"""From facts to outcomes and values. No I/O, and the time is an argument."""
