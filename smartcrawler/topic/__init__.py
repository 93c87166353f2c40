"""The topic as it was given, and the judges of relevance."""
