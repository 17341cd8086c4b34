"""A run from start to end: beginning or resuming it, its workers, and its conclusion."""
