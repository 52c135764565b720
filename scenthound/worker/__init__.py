"""What one worker does between leasing a URL and settling it."""
