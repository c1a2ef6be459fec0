"""One typed function for each thing that a user can do. The command line and the API parse, call one, and draw."""
