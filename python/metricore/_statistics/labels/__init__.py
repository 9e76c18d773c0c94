"""The statistics of predicted labels: counts for each class, and tables of pairs."""
