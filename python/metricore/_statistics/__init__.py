"""Metrics of rows that come in batches: states that merge, spill and are stored."""
