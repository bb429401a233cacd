"""Asking a running cluster's pods what they answer to a caller with no credentials.

`workloads` picks the pods, `targets` their ports and paths, `asking` sends the requests by one of the `routes`, and
`verdicts` says what the answers prove. Nothing but `GET` is sent.
"""
