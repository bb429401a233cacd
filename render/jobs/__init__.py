"""The one sequence of steps, and the jobs that are built on it."""
