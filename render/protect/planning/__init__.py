"""Planning: a verdict for each port, from the wiring alone. Nothing here edits an object."""
