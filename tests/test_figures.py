import csv
from itertools import combinations
from pathlib import Path

import matplotlib
import numpy as np
import pandas as pd
import pytest
from conftest import SMALL_STUDY
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.text import Text
from wzgrid.analysis.corners import MAX_PARAMETERS, Corners, _levels, _shown
from wzgrid.core.paths import ROOT
from wzgrid.figures.draw import compose, draw
from wzgrid.figures.kinds import KINDS
from wzgrid.figures.sheet import grid_shape
from wzgrid.figures.style import RC
from wzgrid.figures.view import View
from wzgrid.study.grid import Study

BOTH = "bao_dr11_summary+jla_summary"
AWKWARD = r"_$\no$<b>"
DEFAULT = [name for name, kind in KINDS.items() if kind.target == "figures"]


@pytest.fixture(autouse=True)
def style():
    with matplotlib.rc_context(RC):
        yield


@pytest.fixture
def settings():
    return {"outline": Study.from_config(SMALL_STUDY).outline(), "w_range": [-2, -0.01]}


@pytest.fixture
def tables(small_run):
    return small_run / "results" / "small" / "tables"


def figure_of(name, settings, folder, combination=BOTH):
    kind = KINDS[name]
    files = [str(folder / table.format(combination=combination)) for table in kind.tables]
    figure = compose(name, View(settings, files, "1CDM", combination * bool(kind.per))).figure
    FigureCanvasAgg(figure).draw()
    return figure


def words(figure):
    return " ".join(text.get_text() for text in figure.findobj(Text))


def assert_fits_its_page(figure):
    drawn, page = figure.get_tightbbox(), figure.bbox_inches.padded(0.02)
    assert page.contains(drawn.x0, drawn.y0) and page.contains(drawn.x1, drawn.y1)


def write(folder, name, rows):
    pd.DataFrame(rows).to_csv(folder / f"{name}.csv", index=False)


def test_a_run_draws_every_default_figure_in_both_formats(tables):
    for suffix, magic in (("pdf", b"%PDF"), ("png", b"\x89PNG")):
        paths = list((tables.parent / "figures").rglob(f"*.{suffix}"))
        kinds = {path.stem.removesuffix("_wCDM").removesuffix("_1CDM") for path in paths}
        assert kinds == set(DEFAULT)
        assert all(path.read_bytes().startswith(magic) for path in paths)


def test_every_figure_has_a_caption_that_names_its_tables():
    for name, kind in KINDS.items():
        caption = (ROOT / "workflow" / "report" / "figures" / f"{name}.rst").read_text()
        assert ".csv" in caption or not kind.tables


@pytest.mark.parametrize("name", [name for name in DEFAULT if name != "nodes"])
def test_labels_stay_text_and_summaries_are_declared(name, settings, tables):
    settings["outline"]["datasets"]["jla_summary"]["label"] = AWKWARD
    figure = figure_of(name, settings, tables)
    assert r"_\$\no\$<b>" in words(figure)
    assert "From summaries" in words(figure) and "simulated" not in words(figure)
    assert_fits_its_page(figure)


def test_lcdm_is_a_point_mass_with_its_probability(settings, tables):
    evidences = pd.read_csv(tables / "evidences.csv").query("combination == @BOTH")
    share = 100 / np.exp(evidences["ln_bayes"]).sum()
    _, without, with_lcdm, _ = figure_of("averages", settings, tables).axes
    (line,) = with_lcdm.lines
    assert f"{share:.1f}%" in line.get_label() and set(line.get_ydata()) == {-1}
    assert without.get_legend() is None


def test_the_heat_map_puts_each_number_in_its_cell(settings, tables):
    axes = figure_of("bayes_factors", settings, tables).axes[0]
    evidences = pd.read_csv(tables / "evidences.csv").set_index(["model", "combination"])
    assert len(axes.texts) == 6
    for text in axes.texts:
        column, row = text.get_position()
        cell = axes.get_xticklabels()[column].get_text(), settings["outline"]["combinations"][row]
        shown = float(text.get_text().replace("−", "-"))
        assert shown == pytest.approx(evidences.loc[cell, "ln_bayes"], abs=0.0051)


def test_corner_densities_agree_with_the_parameter_table(tables):
    corner = Corners.read(tables / "corners" / f"{BOTH}.h5").models["1CDM"]
    table = pd.read_csv(tables / "parameters.csv").query("combination == @BOTH and model == '1CDM'")
    known = table.set_index("parameter")
    assert list(corner.grids) == ["w0", "w1", "w2", "z1"]
    for x, y in combinations(corner.grids, 2):
        joint = corner.joints[f"{x} {y}"]
        for name, grid, axis in ((x, joint.x, 0), (y, joint.y, 1)):
            mean = np.average(grid, weights=joint.density.sum(axis=axis))
            assert abs(mean - known.loc[name, "mean"]) < 0.1 * known.loc[name, "sd"]


def test_corner_levels_enclose_their_share_of_a_nearly_flat_density():
    x = np.linspace(0, 1, 96)
    density = 1 - 0.05 * np.add.outer(x, x**2)
    for level, share in zip(_levels(density), (0.95, 0.68), strict=True):
        enclosed = density[density >= level].sum() / density.sum()
        assert enclosed == pytest.approx(share, abs=0.01)


def test_a_corner_of_many_nodes_keeps_both_ends():
    shown = _shown([f"w{i}" for i in range(22)] + [f"z{i}" for i in range(1, 21)])
    assert (len(set(shown)), shown[0], shown[-1]) == (MAX_PARAMETERS, "w0", "w21")


@pytest.mark.parametrize(
    ("panels", "shape"), [(1, (1, 1)), (5, (2, 3)), (16, (4, 4)), (160, (10, 16))]
)
def test_grid_shapes(panels, shape):
    assert grid_shape(panels) == shape


def test_a_large_heat_map_fits_its_page(tmp_path):
    own = {f"d{i}": {"kind": "gaussian", "parameter": "H0", "mean": 70, "sd": 9} for i in range(7)}
    config = {"models": ["20CDM"], "always": [], "optional": list(own), "datasets": own}
    study = Study.from_config(config)
    rows = [
        {"model": "20CDM", "combination": name, "ln_bayes": i - 9, "ln_bayes_err": 0.01}
        for i, name in enumerate(study.combinations)
    ]
    write(tmp_path, "evidences", rows)
    figure = figure_of("bayes_factors", {"outline": study.outline()}, tmp_path)
    assert sum(len(axes.texts) for axes in figure.axes) == 127
    assert_fits_its_page(figure)


def test_residuals_of_data_without_distances_say_so(settings, tmp_path):
    for name in KINDS["residuals"].tables:
        with open(tmp_path / name, "w") as stream:
            csv.writer(stream).writerow(["combination", "quantity"])
    assert "no distances" in words(figure_of("residuals", settings, tmp_path))


def test_false_alarms_mark_the_observed_values(settings, tmp_path):
    shared = {"combination": BOTH, "p_value": 0.25, "p_value_err": 0.04, "n_mocks": 99}
    average = {"model": "average_no_lcdm"}
    write(tmp_path, "false_alarm", [shared | {"model": "1CDM", "ln_bayes": -1.5}])
    write(tmp_path, "false_alarm_deviation", [shared | average | {"max_deviation": 2.5}])
    mocks = [{"model": "1CDM", "ln_bayes": -i / 30} for i in range(99)]
    mocks += [average | {"max_deviation": i / 30} for i in range(99)]
    write(tmp_path, "mocks", [row | {"combination": BOTH} for row in mocks])
    figure = figure_of("false_alarm", settings, tmp_path)
    assert [axes.lines[0].get_xdata()[0] for axes in figure.axes] == [-1.5, 2.5]
    assert "0.25 ± 0.04" in words(figure)
    assert_fits_its_page(figure)


def test_sensitivity_shows_every_variation(settings, tables, tmp_path):
    variations = ["baseline", "w in [-1.5, -0.5]", "model prior: mine"]
    for source, name in (("evidences", "sensitivity"), ("bands", "sensitivity_bands")):
        table = pd.read_csv(tables / f"{source}.csv").assign(probability=1 / 3)
        write(tmp_path, name, pd.concat(table.assign(variation=v) for v in variations))
    figure = figure_of("sensitivity", settings, tmp_path)
    assert [text.get_text() for text in figure.legends[0].texts] == variations
    assert_fits_its_page(figure)


def test_the_same_numbers_give_the_same_files(settings, tables, tmp_path):
    first, second = ([str(tmp_path / f"{n}.{suffix}") for suffix in ("pdf", "png")] for n in "ab")
    for paths in (first, second):
        draw("bayes_factors", settings, [str(tables / "evidences.csv")], paths)
    assert [Path(p).read_bytes() for p in first] == [Path(p).read_bytes() for p in second]
