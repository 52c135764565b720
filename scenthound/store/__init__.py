"""A crawl's folder: the segments that workers write, and the catalogue and exports made from them."""
