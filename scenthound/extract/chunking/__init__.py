"""Cut a page's Markdown into chunks: along its headings, and then to a size."""
