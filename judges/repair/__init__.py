"""Format repair: find the answer in a reply without changing a value."""
