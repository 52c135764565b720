"""Compares orderings under one budget."""
