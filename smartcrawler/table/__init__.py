"""Records as the rows of a table."""
