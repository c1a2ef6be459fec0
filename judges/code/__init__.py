"""Judges that run a model's code, and the tools with which it works in a folder."""
