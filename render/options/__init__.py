"""The one set of options behind render.yaml, --config, the command line and the library."""
