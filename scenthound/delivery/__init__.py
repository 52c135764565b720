"""Put a crawl's pages where they are used: in a folder, in a bucket, or at a webhook."""
