"""The statistic of metrics that are a mean over groups."""
