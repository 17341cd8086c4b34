"""All that a crawl knows, on SQLite or PostgreSQL."""
