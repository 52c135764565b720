"""--judge: putting a crawl's questions to a language model or a function, on a budget."""
