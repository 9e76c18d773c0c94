"""Confidence intervals and paired tests for the named metrics."""
