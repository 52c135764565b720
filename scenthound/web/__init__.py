"""The web's own rules: URLs, scope, robots.txt, sitemaps, feeds and traps."""
