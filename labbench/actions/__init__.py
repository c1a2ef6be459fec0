"""Each thing that a user can do is one typed function. The command line and the API parse, call one, and draw."""
