"""What every other part uses: errors, settings, progress, hashes and printable text."""
