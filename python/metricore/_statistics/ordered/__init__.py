"""The statistics that need their rows in order.

Rows are kept as they come, in `runs`. For a result they are scattered to `ranges` of values that
fit in memory, and each range is scored by itself from the totals of the others. `shards` takes the
same steps on rows that lie on many machines.
"""
