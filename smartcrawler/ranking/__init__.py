"""What is relevant, and where the next request should go."""
