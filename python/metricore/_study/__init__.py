"""Scoring a table in memory: what is asked, its columns and slices, and their values."""
