"""The parts of the CAMB check."""
