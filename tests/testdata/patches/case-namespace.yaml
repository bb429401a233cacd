namespace: new
