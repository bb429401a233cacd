"""What Kubernetes means: objects, names, schemas, selectors, and which field names which object."""
