"""What is a secret, and keeping it out of golden files, diffs and messages.

A value is known for a secret by its origin: it reaches a Secret. Names and forms are the second line, for those
that never do.
"""
