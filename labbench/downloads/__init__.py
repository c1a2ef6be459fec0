"""What labbench fetches or builds into its cache."""
