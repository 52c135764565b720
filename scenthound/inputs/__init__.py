"""Readers for the files that users write or save."""
