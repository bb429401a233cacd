"""Editing: carrying out plans. Nothing here refuses."""
