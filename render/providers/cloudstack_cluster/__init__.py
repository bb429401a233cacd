"""The Cluster API objects for an EKS Anywhere cluster on CloudStack."""
