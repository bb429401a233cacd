sources:
  - ap.yaml
