"""What a kept page says: its blocks, the site's template, and what one page adds to another. No I/O."""
