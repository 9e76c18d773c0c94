"""Tables in memory, in files and on Dask, as batches of columns."""
