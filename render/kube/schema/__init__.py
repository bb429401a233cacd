"""What the API server accepts: the shapes of objects, the rules across fields, and the versions it serves."""
