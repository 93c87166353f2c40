"""Gets the records of one database, and tells whether they are all."""
