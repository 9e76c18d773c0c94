"""Several ranking measures, asked for by name, as a table with notes."""
