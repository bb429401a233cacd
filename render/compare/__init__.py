"""Comparing manifests: with each other, with golden files, and with another git revision."""
