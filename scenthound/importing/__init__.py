"""`scenthound import`: WARC files and folders of documents, taken through a worker in place of the web."""
