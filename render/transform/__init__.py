"""The steps that change objects without knowing about proxies: patches, the namespace, and images."""
