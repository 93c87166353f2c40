"""The database itself: connections, tables, format versions and batched writes."""
