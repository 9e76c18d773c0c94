"""Measures that are computed within each query or user, and then averaged."""
