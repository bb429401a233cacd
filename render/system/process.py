"""Whether this process is the command's or a worker's, and not a program that has imported the library."""

is_ours = False
