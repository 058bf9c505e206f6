"""From a component's arguments to what it will build: defaults, consequences and every problem at once."""
