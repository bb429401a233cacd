"""Putting kube-rbac-proxy in front of a port, and making everything that pointed at the port follow.

`planning` gives each port a verdict: how it will be closed, or why it cannot be. Only if no port is refused does
`editing` carry the plans out, and it cannot fail. Each edit states what must be true and changes only what is not,
so the same code adds a new proxy, adopts an existing one, and changes nothing on a second run.
"""
