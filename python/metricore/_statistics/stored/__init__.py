"""The stored form of a state: its file, and values as JSON."""
