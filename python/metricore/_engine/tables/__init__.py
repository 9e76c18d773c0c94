"""Scoring a table that is in memory: what is asked, its columns and slices, and their values."""
