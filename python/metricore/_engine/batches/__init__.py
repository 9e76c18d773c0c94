"""Scoring a table that comes in batches or partitions, each of which is read once."""
