"""Similarity decay, evaluation and reports."""
