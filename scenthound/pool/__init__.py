"""The processes that read pages for a busy worker."""
