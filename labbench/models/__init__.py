"""Models: their settings files, their weights, and what makes two of them the same."""
