"""Answering a query from the store, the providers and the found databases."""
