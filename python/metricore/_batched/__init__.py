"""What `evaluate` does with a table that comes in parts, whatever delivers them."""
