"""The Scrapy project: the only package that imports Scrapy."""
