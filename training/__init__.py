"""Scripts that train the shipped weights."""
