"""What is read out of a lab. The same typed records go to the terminal, to `--json` and over the API."""
