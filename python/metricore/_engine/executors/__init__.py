"""Where the work on batches runs: in this process, or on Dask. An executor knows no metric."""
