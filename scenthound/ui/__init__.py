"""The web interface: the contexts paper's user agent."""
