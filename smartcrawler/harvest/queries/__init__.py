"""Which queries to send to a source that lists only what it is asked for."""
