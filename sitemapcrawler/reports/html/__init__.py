"""Pages for people. Each is one file that loads nothing else."""
