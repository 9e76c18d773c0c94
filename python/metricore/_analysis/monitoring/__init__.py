"""Drift and performance of a model in use, period by period."""
