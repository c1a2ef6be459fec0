"""The long-running processes: `labbench serve` and `labbench worker`."""
