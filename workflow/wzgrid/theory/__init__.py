"""What a cosmology predicts: a fast batched route and an exact one through CAMB."""
