"""The version is kept here, since an egg on Scrapyd has no metadata that importlib can find."""

VERSION = "2.0.0"
