"""The kinds of source. Each says how it is recognised, asked and read."""
