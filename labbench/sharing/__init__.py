"""Results as folders: the private export, and the publication that may leave the lab."""
