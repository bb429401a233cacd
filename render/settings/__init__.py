"""Reading a file of settings into typed structs, with errors that name the line and the likely key."""

from render.settings.reading import Settings, convert, load, only_map, refuse_duplicates

__all__ = ["Settings", "convert", "load", "only_map", "refuse_duplicates"]
