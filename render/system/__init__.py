"""The machine: files, folders, downloads, other programs and processes. Nothing here knows of Kubernetes."""
