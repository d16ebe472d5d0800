"""The sketch of the nodal method."""

from wzgrid.figures.sheet import Sheet
from wzgrid.figures.style import ACCENT, MAIN, MUTED, REDSHIFT, ink
from wzgrid.figures.view import View

_Z, _W = (0, 0.24, 0.5, 0.74, 1), (0.45, 0.72, 0.25, 0.62, 0.42)


def draw(view: View) -> Sheet:
    sheet = Sheet("", panel=(2.75, 1.9), top=0.05)
    axes = sheet.axes(xlabel=REDSHIFT, ylabel="$w(z)$")
    axes.fill_between([0, 1], 0, 1, color=MUTED, alpha=0.15, linewidth=0)
    axes.plot([*_Z, 1.3], [*_W, _W[-1]], color=ink())
    axes.plot(_Z[1:-1], _W[1:-1], "o", color=ACCENT, label="Free in $z$ and $w$")
    axes.plot(_Z[::4], _W[::4], "s", color=MAIN, label="Free in $w$")
    for i, (z, w) in enumerate(zip(_Z, _W, strict=True)):
        internal = 0 < i < len(_Z) - 1
        for dz, dw in ((0, 0.12), (0.085, 0))[: 1 + internal]:
            arrow = {"arrowstyle": "<->", "color": ACCENT if internal else MAIN, "linewidth": 0.7}
            axes.annotate("", (z - dz, w - dw), (z + dz, w + dw), arrowprops=arrow)
        label = f"$(z_{i}, w_{i})$" if internal else f"$w_{i}$"
        axes.text(z, w + (0.16 if i % 2 else -0.17), label, ha="center", va="center")
    axes.text(1.16, _W[-1] + 0.04, "constant", ha="center", fontsize="small")
    axes.set(xlim=(-0.08, 1.3), ylim=(-0.06, 1.06))
    axes.set_xticks([0, 1], ["0", r"$z_{\max}$"])
    axes.set_yticks([0, 1], [r"$w_{\min}$", r"$w_{\max}$"])
    sheet.legend()
    return sheet
