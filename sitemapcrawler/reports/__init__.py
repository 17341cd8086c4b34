"""Every output for people and machines, of crawls and audits alike."""
