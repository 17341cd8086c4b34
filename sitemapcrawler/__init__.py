"""Crawl a site, publish sitemaps that are right, and audit the ones it has."""
