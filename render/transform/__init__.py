"""The steps that change objects without knowing about proxies: patches and the namespace."""
