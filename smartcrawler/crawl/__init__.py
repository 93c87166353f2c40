"""The tasks that spiders are made of, and the context that they share."""
