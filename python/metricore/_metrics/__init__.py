"""A folder per family, with each metric's declaration beside its function, and the registry."""
