"""Each reader turns one source into a topology."""
