import shutil
from contextlib import chdir
from dataclasses import replace
from itertools import combinations, pairwise
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import SMALL_STUDY, run_snakemake
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_hex
from matplotlib.text import Text
from processes import planned
from scipy.interpolate import RegularGridInterpolator
from scipy.signal import find_peaks
from wzgrid.analysis.corners import MAX_PARAMETERS, Corners, corner_of, thinned_out
from wzgrid.analysis.quantiles import weighted_quantiles
from wzgrid.analysis.tables import read_table, write_csv
from wzgrid.core.errors import WzgridError
from wzgrid.core.paths import ROOT
from wzgrid.core.records import write_record
from wzgrid.figures.appearance import appearance, overlaid
from wzgrid.figures.draw import compose, save, styled
from wzgrid.figures.kinds import KINDS, figure_stem, models_drawn
from wzgrid.figures.lettering import text_width, wrapped
from wzgrid.figures.sheet import grid_shape
from wzgrid.inference.cell import Cell, Failure
from wzgrid.jobs import reconstruction, tabulation
from wzgrid.study.validation import study_from

DEFAULT = [name for name, kind in KINDS.items() if kind.target == "figures" and not kind.beyond_w]
AWKWARD = r"_$\no$<b> 5% WWWWWWWWWWWWWWWWWWWW Жλ"
BASE = "bao_dr11_summary+h0"
GOOD, CLASH = f"{BASE}+sn", f"{BASE}+clash"
H0 = {"kind": "gaussian", "parameter": "H0", "sd": 1}
# The fixture makes `dens` fail on BASE. Nothing fits CLASH, and `sn` pins w down to 0.5%.
HARD = {
    "models": ["CPL", "dens"],
    "always": ["bao_dr11_summary", "h0"],
    "optional": [["sn", "clash"]],
    "importance": {"ess": 10_000},
    "figures": {"combinations": [BASE, GOOD, CLASH], "model": "CPL"},
    "dark_energy": {
        "dens": {
            "density": "(1 + z) ** b",
            "parameters": {"b": {"uniform": [-2, 2], "latex": r"\nosuch{"}},
        }
    },
    "datasets": {
        "h0": H0 | {"mean": 68, "label": AWKWARD},
        "clash": H0 | {"mean": 85, "independent": True, "label": "哈勃常数"},
        "sn": {"kind": "supernovae", "table": "sn.csv"},
    },
}


def write_supernovae(path):
    """Noise-free LCDM, and a last point that is far off with a huge error, as in Union3."""
    z = np.linspace(0, 2.2, 2201)
    slowness = (0.3 * (1 + z) ** 3 + 0.7) ** -0.5
    distance = (1 + z) * 4400 * (np.cumsum(slowness) - (slowness + 1) / 2) / 1000
    rows = [*range(30, 1400, 35), 2200]
    table = pd.DataFrame({"z": z[rows], "mu": 5 * np.log10(distance[rows]) + 25, "error": 0.001})
    table.iloc[-1, 1:] += 0.3
    table.to_csv(path, index=False)


@pytest.fixture(scope="module")
def hard_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hard")
    write_supernovae(folder / "sn.csv")
    with chdir(folder):
        study = study_from(HARD)
        run_snakemake(folder, HARD, *map(study.layout.check, study.models))
        failure = Failure("dens", BASE, "Out of calls.", study.spec("dens", BASE).fingerprint)
        write_record(study.layout.cell("dens", BASE), failure)
        tabulation.tabulate_evidences(study)
        for model in study.models:
            reconstruction.reconstruct(study, model)
        reconstruction.tabulate_bands(study)
        reconstruction.tabulate_residuals(study)
    return folder


@pytest.fixture
def study(hard_run, monkeypatch):
    monkeypatch.chdir(hard_run)
    return study_from(HARD)


def restyled(**settings):
    return study_from(HARD | {"figures": HARD["figures"] | settings})


def figure_of(study, name, model="CPL", combination=GOOD):
    per = KINDS[name].per
    with styled(study):
        sheet = compose(study, name, model * ("model" in per), combination * ("combination" in per))
        FigureCanvasAgg(sheet.figure).draw()
        assert_is_tidy(sheet.figure)
    return sheet.figure


def words(figure):
    return " ".join(text.get_text() for text in figure.findobj(Text) if text.get_visible())


def assert_is_tidy(figure):
    """All is on the page, and no number on an axis meets the next one or the axis's label."""
    drawn, page = figure.get_tightbbox(), figure.bbox_inches.padded(0.02)
    assert page.contains(drawn.x0, drawn.y0) and page.contains(drawn.x1, drawn.y1)
    for axis in (a for axes in figure.axes for a in (axes.xaxis, axes.yaxis) if a.get_visible()):
        low, high = sorted(axis.get_view_interval())
        ticks = [tick.label1 for tick in axis.get_major_ticks() if low <= tick.get_loc() <= high]
        boxes = [t.get_window_extent() for t in ticks if t.get_visible() and t.get_text()]
        if axis.get_label_text():
            assert not any(box.overlaps(axis.label.get_window_extent()) for box in boxes)
        if not any(tick.get_rotation() for tick in ticks):
            assert not any(first.overlaps(second) for first, second in pairwise(boxes))


def test_a_run_draws_every_default_figure_in_both_formats(small_run):
    folder = small_run / "results/small/figures"
    for suffix, magic in (("pdf", b"%PDF"), ("png", b"\x89PNG")):
        paths = list(folder.rglob(f"*.{suffix}"))
        stems = {path.stem for path in paths}
        assert {"contours_LCDM", "contours_1CDM", "corner_wCDM"} < stems
        assert {stem.rpartition("_")[0] if "CDM" in stem else stem for stem in stems} == {*DEFAULT}
        assert all(path.read_bytes().startswith(magic) for path in paths)


def test_every_figure_has_a_caption_that_names_its_tables_and_a_line_in_the_manual():
    manual = (ROOT / "docs/figures.md").read_text()
    for name, kind in KINDS.items():
        caption = (ROOT / "workflow" / "report" / "figures" / f"{name}.rst").read_text()
        assert all(f"{table}.csv" in caption for table in kind.tables) and name in manual


@pytest.mark.filterwarnings("error:Glyph")
@pytest.mark.parametrize("name", [name for name in DEFAULT if name != "nodes"])
def test_labels_stay_text_and_data_that_nothing_fits_are_marked(name, study):
    text = words(figure_of(study, name, combination=CLASH))
    assert r"_\$\no\$<b>" in text and "clash" in text
    assert "From summaries" in text and "simulated" not in text
    assert "fits these data" in text
    if "combination" not in KINDS[name].per:
        assert "clash †" in text and "sn †" not in text


def test_a_failed_cell_is_named_and_shows_no_number(study):
    for name in ("corner", "reconstruction"):
        figure = figure_of(study, name, "dens", BASE)
        assert not figure.axes and "failed" in words(figure)
    for name in ("averages", "evidence_by_nodes", "phantom", "density", "residuals"):
        assert "dens failed" in words(figure_of(study, name, combination=BASE))
    contours = figure_of(study, "contours", "dens")
    assert len(contours.legends[0].texts) == 2 and "Base failed" in words(contours)
    assert contours.axes[2].get_xlabel() == "b"
    first, *others = figure_of(restyled(model="dens"), "reconstruction_grid").axes[:3]
    assert not first.images and first.texts[0].get_text() == "failed"
    assert all(axes.images for axes in others)


def test_lcdm_is_a_point_mass_with_its_probability(study):
    evidences = read_table(study, "evidences").query("combination == @CLASH")
    share = 100 / np.exp(evidences["ln_bayes"]).sum()
    _, without, with_lcdm, _ = figure_of(study, "averages", combination=CLASH).axes
    (line,) = with_lcdm.lines
    assert f"{share:.1f}%" in line.get_label() and set(line.get_ydata()) == {-1}
    assert without.get_legend() is None


def test_the_heat_map_puts_each_number_in_its_cell(study):
    axes = figure_of(study, "bayes_factors").axes[0]
    expected = read_table(study, "evidences").set_index(["model", "combination"])["ln_bayes"]
    assert len(axes.texts) == 6
    for text in axes.texts:
        column, row = text.get_position()
        cell = axes.get_xticklabels()[column].get_text(), study.combinations[row]
        shown = float(text.get_text().replace("−", "-").replace("failed", "nan"))
        assert shown == pytest.approx(expected[cell], abs=0.0051, nan_ok=True)


def test_prior_and_posterior_share_an_axis_and_a_narrow_band_is_enlarged(study):
    figure = figure_of(study, "reconstruction", "dens")
    prior, posterior, enlarged, _ = figure.axes
    assert prior.get_ylim() == posterior.get_ylim() and np.ptp(enlarged.get_ylim()) < 0.1
    assert "fits these data" not in words(figure)
    cell = Cell.read(study.layout.cell("dens", GOOD))
    low, high = weighted_quantiles(cell.samples["b"] / 3 - 1, cell.weights, [0.1587, 0.8413])
    one_sigma = enlarged.collections[0].get_paths()[0].vertices[:, 1]
    assert [one_sigma.min(), one_sigma.max()] == pytest.approx([low, high], abs=(high - low) / 20)


def test_a_loose_point_does_not_flatten_the_residuals(study):
    (axes,) = (one for one in figure_of(study, "residuals").axes if "mu" in one.get_ylabel())
    assert np.abs(axes.get_ylim()).max() < 0.1
    (arrow,) = (line for line in axes.lines if line.get_label() == "Off the scale")
    assert list(arrow.get_xdata()) == pytest.approx([2.2])


def test_om_and_q_stand_beside_the_density(study):
    band = read_table(study, "bands").query("model == 'CPL' and combination == @GOOD")
    upper = figure_of(study, "density").axes[::2]
    for axes, name in zip(upper, ("rho", "om", "q"), strict=True):
        assert name in axes.get_ylabel().lower()
        np.testing.assert_array_equal(axes.lines[0].get_ydata(), band[f"{name}_q50"])


def test_the_corner_of_cpl_has_the_matter_fraction_h0_and_one_peak(study):
    axes = figure_of(study, "corner", combination=BASE).axes
    labels = [one.get_xlabel() for one in axes if one.get_xlabel()]
    assert len(labels) == 4 and "Omega_m" in labels[2] and "km/s/Mpc" in labels[3]
    assert len(find_peaks(axes[0].lines[0].get_ydata(), prominence=0.01)[0]) == 1


def test_corner_densities_agree_with_the_parameter_table(small_run):
    tables, both = small_run / "results/small/tables", "bao_dr11_summary+jla_summary"
    corner = Corners.read(tables / "corners" / f"{both}.h5").models["1CDM"]
    table = pd.read_csv(tables / "parameters.csv").query("combination == @both and model == '1CDM'")
    known = table.set_index("parameter")
    assert list(corner.grids) == ["w0", "w1", "w2", "z1", "omegam", "H0"]
    for pair in combinations(corner.grids, 2):
        joint = corner.joints[" ".join(pair)]
        for name, values in zip(pair, joint.mesh, strict=True):
            mean = np.average(values, weights=joint.density)
            assert abs(mean - known.loc[name, "mean"]) < 0.1 * known.loc[name, "sd"]


@pytest.mark.parametrize("correlation", [0, 0.8, -0.95, 0.999])
def test_contours_are_the_ellipses_of_a_gaussian_however_thin(study, correlation):
    cell, rng = Cell.read(study.layout.cell("LCDM", BASE)), np.random.default_rng(1)
    size, covariance = len(cell.weights), [[1, correlation], [correlation, 1]]
    x, y = rng.multivariate_normal([0, 0], covariance, size).T
    samples = cell.samples | {"omegam": 0.3 + x / 100, "H0": 70 + y}
    cell = replace(cell, samples=samples, weights=np.full(size, 1 / size))
    joint = corner_of(cell, ["omegam", "H0"]).joints["omegam H0"]
    offsets = np.stack([100 * (joint.mesh[0] - 0.3), joint.mesh[1] - 70], axis=-1)
    chi2 = (offsets @ np.linalg.inv(covariance) * offsets).sum(axis=-1)
    for level, share in zip(joint.levels, (0.95, 0.68), strict=True):
        ellipse = chi2 < -2 * np.log(1 - share)
        assert (ellipse != (joint.density > level)).sum() < 0.07 * ellipse.sum()


def test_contours_enclose_their_share_of_a_nearly_flat_density(small_run):
    cell = Cell.read(small_run / "results/small/cells/1CDM/jla_summary.h5")
    joint = corner_of(cell, ["w2", "H0"]).joints["w2 H0"]
    density = RegularGridInterpolator((joint.y, joint.x), joint.density, bounds_error=False)
    found = density(np.c_[cell.samples["H0"], cell.samples["w2"]])
    assert (found > joint.levels[:, None]) @ cell.weights == pytest.approx([0.95, 0.68], abs=0.01)


def test_a_corner_of_many_nodes_keeps_both_ends():
    model = study_from({"models": ["20CDM"]}).prior("20CDM", "planck2015").dark_energy
    parameters = [p for p in (*model.parameters, *model.derived) if p.shown]
    shown = [parameter.name for parameter in thinned_out(parameters, MAX_PARAMETERS)]
    assert (len(set(shown)), shown[0], shown[-1]) == (MAX_PARAMETERS, "w0", "w21")


def test_what_a_study_draws_by_default():
    paper = study_from({"models": ["LCDM+mnu", "CPL+omk"]})
    assert [len(combination.names) for combination in overlaid(paper)] == [1, 2, 2, 2, 2, 5]
    assert models_drawn(paper, "reconstruction") == ["CPL+omk"]
    assert models_drawn(paper, "corner") == ["LCDM+mnu", "CPL+omk"]
    assert [*map(grid_shape, (1, 5, 16, 160))] == [(1, 1), (2, 3), (4, 4), (10, 16)]


def test_a_style_colours_and_ranges_come_from_the_config(study, tmp_path):
    (style := tmp_path / "a style").write_text("axes.labelsize: 18\nfont.family: DejaVu Sans\n")
    ranges = {"w0": [-2, 0], "z": [0, 1], "w": [-1.5, 0]}
    own = restyled(style=str(style), colours=["teal", "#123456", "0.4"], ranges=ranges)
    contours = figure_of(own, "contours")
    colours = [to_hex(patch.get_facecolor()) for patch in contours.legends[0].legend_handles]
    assert colours == ["#008080", "#123456", "#666666"] and contours.axes[0].get_xlim() == (-2, 0)
    panel = figure_of(own, "reconstruction", combination=CLASH).axes[0]
    assert (panel.get_xlim(), panel.get_ylim()) == ((0, 1), (-1.5, 0))
    assert (panel.xaxis.label.get_size(), panel.title.get_family()) == (18, ["DejaVu Sans"])


@pytest.mark.parametrize(
    ("settings", "style", "message"),
    [
        ({"style": "absent"}, "", "figures.style: no file absent"),
        ({"style": "style"}, "font.sise: 3", "font.sise"),
        ({"style": "style"}, "font.size: big", "font.size"),
        ({"style": "style"}, "text.usetex: True", "mathtext.fontset"),
        ({"style": "style"}, "image.cmap: nosuch", "nosuch"),
        ({"colours": ["teel"]}, "", "'teel' is no colour"),
        ({"ranges": {"omega_m": [0, 1]}}, "", "Did you mean 'omegam'"),
        ({"ranges": {"z": [2, 1]}}, "", "not a range"),
        ({"overlaid": ["union3"]}, "", "not a combination of this study"),
    ],
)
def test_a_bad_look_is_refused_before_the_run(settings, style, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("style").write_text(style)
    with pytest.raises(WzgridError, match=message):
        appearance(study_from(SMALL_STUDY | {"figures": settings}))


def test_wrapping_loses_no_letter_and_keeps_to_its_width():
    rng = np.random.default_rng(1)
    for _ in range(50):
        text, width = "".join(rng.choice([*"Wi $+\\λ "], rng.integers(80))), rng.uniform(0.3, 3)
        lines = wrapped(text, width)
        assert "".join("".join(lines).split()) == "".join(text.split())
        assert text_width(lines) <= width


@pytest.mark.slow
def test_an_edited_style_file_redraws_the_figures_alone(small_run, tmp_path):
    folder = shutil.copytree(small_run, tmp_path / "copy")
    config, nodes = SMALL_STUDY | {"figures": {"style": "mine"}}, "results/small/figures/nodes.png"
    (folder / "mine").write_text("savefig.dpi: 50\n")
    before = (folder / nodes).stat().st_size
    run_snakemake(folder, config, nodes)
    assert (folder / nodes).stat().st_size < before / 2 and not planned(folder, config, nodes)
    (folder / "mine").write_text("savefig.dpi: 60\n")
    outputs = planned(folder, config)
    assert nodes in outputs and all("/figures/" in path for path in outputs)


def test_a_large_heat_map_fits_its_page(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    own = {f"d{i}": H0 | {"mean": 70} for i in range(7)}
    study = study_from({"models": ["20CDM"], "always": [], "optional": list(own), "datasets": own})
    rows = {"combination": study.combinations, "ln_bayes": np.arange(127) - 9, "misfit_sigma": 0}
    table = pd.DataFrame(rows).assign(model="20CDM", ln_bayes_err=0.01)
    write_csv(study.layout.table("evidences"), table)
    assert sum(len(axes.texts) for axes in figure_of(study, "bayes_factors").axes) == 127


def write(study, name, rows):
    write_csv(study.layout.table(name), pd.DataFrame(rows))


def test_residuals_of_data_without_distances_say_so(study, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(Path.cwd(), tmp_path / "copy"))
    write(study, "residuals", {"combination": [], "quantity": []})
    assert "no distances" in words(figure_of(study, "residuals"))


def test_false_alarms_mark_the_observed_values(study):
    shared = {"combination": GOOD, "p_value": 0.25, "p_value_err": 0.04, "n_mocks": 99}
    average = {"model": "average_no_lcdm"}
    write(study, "false_alarm", [shared | {"model": "CPL", "ln_bayes": -1.5}])
    write(study, "false_alarm_deviation", [shared | average | {"max_deviation": 2.5}])
    mocks = [{"model": "CPL", "ln_bayes": -i / 30} for i in range(99)]
    mocks += [average | {"max_deviation": i / 30} for i in range(99)]
    write(study, "mocks", [row | {"combination": GOOD} for row in mocks])
    figure = figure_of(study, "false_alarm")
    assert [axes.lines[0].get_xdata()[0] for axes in figure.axes] == [-1.5, 2.5]
    assert "0.25 ± 0.04" in words(figure)


def test_sensitivity_shows_every_variation(study):
    variations = ["baseline", "w in [-1.5, -0.5]", "model prior: mine"]
    for source, name in (("evidences", "sensitivity"), ("bands", "sensitivity_bands")):
        table = read_table(study, source).assign(probability=1 / 3)
        pairs = zip(variations, ["sampled", "failed", "reweighted"], strict=True)
        write(study, name, pd.concat(table.assign(variation=v, method=m) for v, m in pairs))
    figure = figure_of(study, "sensitivity")
    assert [text.get_text() for text in figure.legends[0].texts] == variations
    assert "missing under: w in [-1.5, -0.5]. " in words(figure)


def test_tensions_mark_a_pair_that_nothing_fits(study):
    shared = {"model": "CPL", "first": BASE, "ln_r": 1, "ln_r_err": 0.1, "ln_suspiciousness": 0}
    rows = {"second": ["sn", "clash"], "sigma": [0.5, 12], "warning": ["", "no model fits"]}
    write(study, "tension", shared | rows | {"ln_suspiciousness_err": 0.1})
    figure = figure_of(study, "tension")
    assert list(figure.axes[2].lines[0].get_xdata()) == [0.5, 12]
    assert [label.get_text()[-1] for label in figure.axes[0].get_yticklabels()] == ["n", "†"]


def test_the_same_numbers_give_the_same_files(study):
    stem, made = figure_stem(study, "bayes_factors", "", ""), []
    for _ in range(2):
        save(study, "bayes_factors")
        made.append([Path(f"{stem}.{suffix}").read_bytes() for suffix in ("pdf", "png")])
    assert made[0] == made[1]
