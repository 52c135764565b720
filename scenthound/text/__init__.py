"""From a response's bytes to text, terms, weights and similarity."""
