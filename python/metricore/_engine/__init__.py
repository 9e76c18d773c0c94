"""Resolves what columns mean, plans which statistics the metrics share, and runs that plan."""
