"""From a response's bytes to its facts and links. No I/O."""
