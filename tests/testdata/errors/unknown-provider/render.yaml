targets:
  prod: {provider: cloudstak}
