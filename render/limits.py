"""How large an input may be. Each limit is far above any real release; docs/limits.md lists them."""

MAX_BYTES = 64 * 1024 * 1024
"""One file, download, or template's output."""

MAX_DEPTH = 128
"""Maps and lists inside one another."""

MAX_ALIAS_NODES = 1_000_000
"""What the aliases of one file may expand to. Every 32 characters of a string count as a node."""

MAX_TEMPLATE_STEPS = 2_000_000
"""Loop turns and calls while one template renders."""
