"""What leaves the program: files that are whole or absent, and text that stays text."""
