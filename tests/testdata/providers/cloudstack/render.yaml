provider: cloudstack
