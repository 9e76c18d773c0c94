"""`evaluate` and `compare`, on a table that is in memory, in files or on Dask."""
