"""The built-in physical models, written as a config would have them.

A study's own model of the same name takes the place of one of these.
"""

from typing import Any

PHYSICAL: dict[str, dict[str, Any]] = {
    "exponential": {
        "potential": "exp(-lam * phi)",
        "parameters": {"lam": {"uniform": [0, 1.5], "latex": r"\lambda"}},
    },
    "hilltop": {
        "potential": "1 - (k * phi)**2 / 2",
        "phi_initial": "phi_i",
        "parameters": {"k": [0, 3], "phi_i": [0, 0.4]},
    },
    # Ratra and Peebles's potential. From this start, the field has all but joined its tracker.
    "inverse_power": {
        "potential": "phi**-alpha",
        "phi_initial": 0.001,
        "parameters": {"alpha": [0, 2]},
    },
    "interacting": {"transfer": "xi * rho_de", "parameters": {"xi": [-0.4, 0.4]}},
    "LsCDM": {"density": "where(z < z_s, 1, -1)", "parameters": {"z_s": [1, 3]}, "label": "ΛsCDM"},
    # The flat, self-accelerating branch of Dvali, Gabadadze and Porrati's brane.
    "DGP": {"E2": "(sqrt(omegam * (1 + z)**3 + (1 - omegam)**2 / 4) + (1 - omegam) / 2)**2"},
    "GP": {"process": {"amplitude": 0.3, "length": 0.7}},
}
