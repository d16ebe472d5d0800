"""What the config says of figures. Matplotlib is imported only to vet a style or colours."""

import logging
import re
from logging.handlers import BufferingHandler
from pathlib import Path
from typing import Any

from wzgrid.core.errors import WzgridError, concerning, suggestion
from wzgrid.core.files import sha256
from wzgrid.study.combination import Combination
from wzgrid.study.grid import Study

AXES = ("z", "w", "rho", "om", "q")
"""What `figures.ranges` can name besides parameters."""
MOST_OVERLAID = 7


def overlaid(study: Study) -> list[Combination]:
    """Those of `figures.overlaid`; or all; or those drawn in detail and then the smallest."""
    if named := study.config["figures"]["overlaid"]:
        return list(dict.fromkeys(study.in_grid(name, "figures.overlaid") for name in named))
    if len(study.combinations) <= MOST_OVERLAID:
        return study.combinations
    single = len(study.config["always"]) + 1
    small = [c for c in study.combinations if len(c.names) <= single]
    kept = list(dict.fromkeys([*study.picked("figures"), *small]))[:MOST_OVERLAID]
    return [combination for combination in study.combinations if combination in kept]


def read_style(path: str) -> dict[str, Any]:
    import matplotlib

    if not Path(path).is_file():
        raise WzgridError(f"no file {path} (looked from {Path.cwd()}).")
    # Matplotlib skips a line that it cannot read, and only logs it.
    complaints, log = BufferingHandler(10_000), logging.getLogger("matplotlib")
    complaints.setLevel(logging.WARNING)
    log.addHandler(complaints)
    log.propagate = False
    try:
        style: Any = dict(matplotlib.rc_params_from_file(path, use_default_template=False))
    except UnicodeDecodeError as error:
        raise WzgridError(f"{path} is not a text file in UTF-8.") from error
    finally:
        log.removeHandler(complaints)
        log.propagate = True
    for record in complaints.buffer:
        raise WzgridError(record.getMessage().strip().splitlines()[0])
    if style.get("text.usetex"):
        raise WzgridError(
            f"{path} sets text.usetex, but labels are set by matplotlib's mathtext. For TeX's "
            "look, use `mathtext.fontset: cm` instead."
        )
    if (shading := style.get("image.cmap")) and shading not in matplotlib.colormaps:
        raise WzgridError(f"there is no colour map {shading!r}.")
    return style


def _check_colours(colours: list[str]) -> None:
    from matplotlib.colors import is_color_like

    for colour in colours:
        # C0 means the first of these very colours.
        if not is_color_like(colour) or re.fullmatch(r"C\d+", colour):
            raise WzgridError(f"{colour!r} is no colour. Write teal, or '#0072B2'.")


def _check_ranges(study: Study, ranges: dict[str, list[float]]) -> None:
    priors = (study.prior(*cell) for cell in study.cells)
    known = {*AXES, *(p.name for one in priors for p in (*one.parameters, *one.derived) if p.shown)}
    for name, (low, high) in ranges.items():
        if name not in known:
            raise WzgridError(f"no figure has an axis {name!r}. {suggestion(name, sorted(known))}")
        if low >= high:
            raise WzgridError(f"{name} = [{low}, {high}] is not a range.")


def appearance(study: Study) -> list[Any]:
    """All that sets how figures look and what they call things, once it has been vetted."""
    settings = study.config["figures"]
    if path := settings["style"]:
        with concerning("figures.style"):
            read_style(path)
    if settings["colours"]:
        with concerning("figures.colours"):
            _check_colours(settings["colours"])
    if settings["ranges"]:
        with concerning("figures.ranges"):
            _check_ranges(study, settings["ranges"])
    overlaid(study)
    labels = [study.sources[name].label for name in study.dataset_names]
    grid = study.config["always"], len(study.combinations)
    return [path and sha256(path), settings["colours"], settings["ranges"], labels, grid]
