"""The kinds of family. Only they know how a case's `material` and `key` are laid out."""
