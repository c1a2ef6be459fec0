"""The orders of the web shop. Money is always a whole number of cents."""
