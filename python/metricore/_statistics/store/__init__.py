"""The one store of rows, which spills them to disk beyond a memory limit."""
