"""What Cluster API providers have in common."""
