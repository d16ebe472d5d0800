"""Random numbers that do not depend on the order of jobs."""

import hashlib

import numpy as np


def random_stream(seed: int, *purpose: str) -> np.random.Generator:
    """A generator that depends on the seed and its purpose alone."""
    digest = hashlib.sha256("/".join(purpose).encode()).digest()
    return np.random.default_rng([seed, *digest[:16]])
