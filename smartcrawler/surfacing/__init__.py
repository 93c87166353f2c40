"""Choosing queries for a form and reading its result pages."""
