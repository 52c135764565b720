"""The crawl's folder: segments, WARC, the catalogue and exports."""
