"""Print results as the Markdown tables that the docs hold."""


def print_table(header, rows):
    """Each row appears as soon as `rows` yields it."""
    _print_row(header)
    _print_row(["---"] * len(header))
    for row in rows:
        _print_row(row)
    print()


def _print_row(cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
