"""The families of dark energy models, one to a file."""
