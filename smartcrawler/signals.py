"""Signals of the project's own, by which a crawl and Scrapy's components meet."""

crawl_started = object()
"""The run has been recorded. Its arguments are the crawl's `context` and `tally`, which gives its counts."""

feed_ending = object()
"""The pipelines are about to close, so this is the last moment to send them rows."""
