"""Metrics by name: the catalogue, and everything that reads it."""
