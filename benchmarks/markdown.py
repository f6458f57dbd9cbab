"""Print a benchmark's results as a Markdown table, a row at a time, for docs/benchmarks.md."""


def print_header(*titles: str) -> None:
    """Start a table with these column titles."""
    print_row(*titles)
    print("|---" * len(titles) + "|", flush=True)


def print_row(*cells: object) -> None:
    """Print a row at once, because the next one may take minutes."""
    print(f"| {' | '.join(str(cell) for cell in cells)} |", flush=True)
