"""Endpoints: one Source for all of them, and a Dialect for each protocol."""
