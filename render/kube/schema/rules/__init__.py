"""Rows of rules, one module for each area of the API, and the forms that a row can take."""
