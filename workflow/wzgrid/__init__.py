"""Reconstruct the dark energy equation of state w(z). `wzgrid.api` reads a run's results."""

__version__ = "0.3.0"
