"""Rendering pages in Chromium, which reaches the network only through Scrapy."""
