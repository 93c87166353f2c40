"""Getting the records out of a database: the Source protocol, and each kind of source."""
