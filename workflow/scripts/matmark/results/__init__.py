"""What a run found: its rows, and reading, relating, comparing and publishing them."""
