"""PolyChord through cobaya. Only its own jobs import this, since cobaya is slow to load."""
