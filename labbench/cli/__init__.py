"""The command line: one module for each noun, and `main.py` to join them."""
