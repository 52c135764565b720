"""--search: find seeds through a search service, and ask it again when the queue runs poor."""
