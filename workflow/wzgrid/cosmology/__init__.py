"""Parameters, priors, extensions and dark energy models."""
