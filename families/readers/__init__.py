"""From users' files to text, rows of cases and attachments."""
