"""The private export: everything that a lab has measured, as files for its own use."""
