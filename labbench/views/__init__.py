"""Each sheet and comparison, worded and laid out once, and drawn for the terminal, as files and for the dashboard."""
