"""A crawl's state: what it writes as it goes, and reads back to resume."""
