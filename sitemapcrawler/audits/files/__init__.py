"""What can be told from sitemap files alone: no page is requested."""
