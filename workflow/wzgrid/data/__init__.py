"""Data sets and their likelihoods."""
