"""From an answer's bytes to its facts and links. Nothing here does I/O."""
