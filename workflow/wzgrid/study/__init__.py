"""From a config to a grid of cells."""
