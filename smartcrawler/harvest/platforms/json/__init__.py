"""Replies in JSON: their hits, their total and their next page."""
