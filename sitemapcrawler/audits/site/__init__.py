"""What a crawl of the site says of its sitemaps, and of the URLs that it has moved."""
