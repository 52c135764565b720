"""The frontier: one contract, with SQLite and Redis behind it."""
