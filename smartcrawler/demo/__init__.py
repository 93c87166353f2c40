"""A small web on loopback for the demo command."""
