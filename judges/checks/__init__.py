"""Judges that compare an answer with its key and run no code."""
