"""YAML as Kubernetes reads it. libyaml does the parsing; the meaning and the writing are ours."""
