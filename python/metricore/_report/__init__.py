"""Tables as self-contained pages: findings first, then figures and charts, then methods."""
