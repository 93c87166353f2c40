"""Records: their values, their ids, and what has changed in them."""
