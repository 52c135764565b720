"""Nightly runs: what to revisit, and what changed."""
