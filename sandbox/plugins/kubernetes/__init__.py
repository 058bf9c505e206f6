"""A stand-in for the kubernetes plugin: applies objects to the sandbox's API server, or only records them."""
