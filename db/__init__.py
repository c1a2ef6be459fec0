"""Tables, queries and migrations. Each module below holds the queries of one subject."""

from db.database import Database, StorageError

__all__ = ["Database", "StorageError"]
