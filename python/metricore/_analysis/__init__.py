"""What stands on the engine: tables of results, intervals, statistical tests and monitoring."""
