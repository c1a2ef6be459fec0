"""What a lab has on record: its models, its editions and their amendments, and which runs are void."""
