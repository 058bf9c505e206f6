"""A stand-in for the eks plugin. It registers the same children, with the same names and inputs, as pulumi-eks 4."""
