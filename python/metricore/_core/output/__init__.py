"""Output: files that are written whole or not at all, and text that is never executed."""
