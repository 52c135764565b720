"""Orderings decide which queued URL is the most promising."""
