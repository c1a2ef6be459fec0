"""The one way through: fit the context, start the engine, ask, store, judge."""
