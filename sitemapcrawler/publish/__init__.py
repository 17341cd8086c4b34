"""Putting files in place safely, and telling others."""
