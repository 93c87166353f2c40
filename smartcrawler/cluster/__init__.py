"""Sharing one crawl between processes, through PostgreSQL."""
