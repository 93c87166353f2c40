"""Counting what result lists give, whatever they are written in, and judging when they have given all."""
