"""A model as a config names it: dark energy, then any extensions, as in CPL+mnu+omk."""

from wzgrid.core.errors import WzgridError
from wzgrid.cosmology.extensions import EXTENSIONS
from wzgrid.cosmology.names import meant_parameter


def _hint(name: str) -> str:
    """Suggest only the same quantity, since nnu is not mnu."""
    meant = meant_parameter(name)
    if meant in EXTENSIONS:
        return f"Did you mean {meant!r}?"
    return f"{name} cannot be freed. A model takes {', '.join(f'+{x}' for x in EXTENSIONS)}."


class ModelName(str):
    @property
    def dark_energy(self) -> str:
        return self.partition("+")[0]

    @property
    def extensions(self) -> tuple[str, ...]:
        """In the order of their registry."""
        named = self.split("+")[1:]
        for name in named:
            if name not in EXTENSIONS:
                raise WzgridError(f"Unknown extension in {self!r}. {_hint(name)}")
            if named.count(name) > 1:
                raise WzgridError(f"The model {self} has +{name} twice.")
        return tuple(name for name in EXTENSIONS if name in named)

    @property
    def canonical(self) -> str:
        """The same for every order of the extensions."""
        return "+".join([self.dark_energy, *self.extensions])


REFERENCE = ModelName("LCDM")
"""What every Bayes factor is against."""
