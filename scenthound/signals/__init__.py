"""Evidence about sites: popularity, change rates and the site score."""
