"""Manifests as they come in and go out: the forms of input, the result, and output folders."""
