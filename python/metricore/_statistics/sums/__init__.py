"""The statistics that are weighted sums and moments."""
