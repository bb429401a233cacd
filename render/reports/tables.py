"""Rows of text as a table, in a terminal or in Markdown. The first row is the heading."""

from render.reports.text import markdown_text, one_line


def plain(rows: list[list[str]]) -> str:
    lines = [[one_line(cell) or "-" for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "".join("  ".join(map(str.ljust, line, widths)).rstrip() + "\n" for line in lines)


def markdown(rows: list[list[str]]) -> str:
    heading, *lines = ([markdown_text(cell) for cell in row] for row in rows)
    return "".join(f"| {' | '.join(line)} |\n" for line in (heading, ["---"] * len(heading), *lines))
