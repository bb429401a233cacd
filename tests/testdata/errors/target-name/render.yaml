provider: mco
targets:
  ../up:
