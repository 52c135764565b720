"""Reads web servers' access logs into counts of visits."""
