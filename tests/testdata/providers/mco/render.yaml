provider: mco
