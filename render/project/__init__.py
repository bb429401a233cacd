"""A project: its file, its targets, and their values and sources."""
