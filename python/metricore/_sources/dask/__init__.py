"""Tables on Dask. Dask is imported only once the user's data proves that it is there."""
