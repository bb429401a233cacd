provider: mco
protect:
  - workload: app
    listenport: 9000
