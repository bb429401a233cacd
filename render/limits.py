"""How large an input may be. Each limit is far above any real release; docs/limits.md lists them."""

from typing import Any

MAX_BYTES = 64 * 1024 * 1024
"""One file, download, or template's output."""

MAX_DEPTH = 128
"""Maps and lists inside one another."""

MAX_ALIAS_NODES = 1_000_000
"""What the aliases of one file may expand to."""

CHARACTERS_PER_NODE = 32

MAX_TEMPLATE_STEPS = 2_000_000
"""Loop turns and calls while one template renders."""

MAX_TEMPLATE_SECONDS = 5
"""Of processor time, for one template."""

MAX_TEMPLATE_MEMORY = 512 * 1024 * 1024


def weigh(value: Any, most: int) -> tuple[int, int]:
    """The nodes and the depth that a value would have as a tree. Counting stops soon after `most` nodes."""
    level, nodes, depth = [value], 0, 0
    while level and depth <= MAX_DEPTH:
        children: list[Any] = []
        for node in level:
            nodes += 1 + len(node) // CHARACTERS_PER_NODE if isinstance(node, str) else 1
            if isinstance(node, dict):
                children += (*dict.keys(node), *dict.values(node))
            elif isinstance(node, list | tuple):
                children += node
            if nodes + len(children) > most:
                return most + 1, depth
        level, depth = children, depth + bool(children)
    return nodes, depth
