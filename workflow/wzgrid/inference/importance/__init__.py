"""Adaptive importance sampling, for any target on the unit cube."""
