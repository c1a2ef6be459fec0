"""Reports read a lab out. The same typed records go to the terminal, to `--json` and over the API."""
