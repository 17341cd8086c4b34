"""Keeping the sites of a config file fresh."""
