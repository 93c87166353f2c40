"""Requests to providers and to search forms, for the spiders and the search page alike."""
