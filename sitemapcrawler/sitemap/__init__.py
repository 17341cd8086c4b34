"""The sitemap format: entries, the tolerant reader, the writer and the split into parts."""
