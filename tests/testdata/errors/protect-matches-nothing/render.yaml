provider: mco
protect:
  - machine-config-servr:22624
