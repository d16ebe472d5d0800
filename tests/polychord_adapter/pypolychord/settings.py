from types import SimpleNamespace


def PolyChordSettings(n_dims, n_derived, **settings):
    return SimpleNamespace(**settings)
