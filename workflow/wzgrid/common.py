"""Names for users' own Snakefiles and scripts."""

from wzgrid.core.errors import WzgridError
from wzgrid.core.paths import ROOT

__all__ = ["ROOT", "WzgridError"]
