"""One cell's prior and posterior on w(z)."""

import numpy as np

from wzgrid.figures.shading import prior_plane, side_by_side
from wzgrid.figures.sheet import Sheet
from wzgrid.figures.style import signed
from wzgrid.figures.view import View, where


def draw(view: View) -> Sheet:
    if not view.finished:
        return view.failed_cell()
    title, row = "Posterior", where(view.evidences, model=view.model).iloc[0]
    if np.isfinite(row["ln_bayes"]):
        title += rf", $\ln B$ = {signed(row['ln_bayes'])} ± {max(row['ln_bayes_err'], 0.01):.2f}"
    posterior = view.planes.posteriors[view.combination][view.model]
    panels = {"Prior": prior_plane(view, view.model), title: posterior}
    return side_by_side(view, view.cell_label, panels)
