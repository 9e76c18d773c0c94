"""Where the work on batches runs: in this process, on Dask or on Spark. None knows a metric."""
