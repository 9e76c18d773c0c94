"""scikit-learn and the boosters."""
