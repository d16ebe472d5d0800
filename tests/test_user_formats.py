"""FITS, LaTeX, AAS tables and workbooks give the likelihood of the same numbers in plain text."""

import subprocess
import sys
import zipfile
from xml.sax.saxutils import escape

import numpy as np
import pytest
from astropy.io import fits
from astropy.table import Table
from user_files import chi2, declared, expansion, from_text, load
from wzgrid.core.errors import WzgridError
from wzgrid.cosmology.basis import Basis

Z, H, ERROR = np.array([[0.1, 0.4, 0.9], [69, 95, 117], [12, 17, 23]])
PULLS = (expansion()[0](Z) - H) / ERROR
CHI2 = PULLS @ PULLS
CLOCKS = [["z", "H(z)\n[km/s/Mpc]", "error"], *zip(Z, H, ERROR, strict=True)]


def hubble(path, **keys):
    return load({"kind": "hubble", "table": path, **keys})


def clocks(unit="km / (s Mpc)", error_unit=None):
    columns = [["a b", "#2", "c"], Z, H, ERROR]
    return Table(columns, names=["ref", "z", "H", "e_H"], units=[None, None, unit, error_unit])


def write_workbook(path, **sheets):
    """As little of Office Open XML as a reader needs."""

    def cell(value):
        if isinstance(value, str):
            return f'<c t="inlineStr"><is><t>{escape(value)}</t></is></c>'
        return f"<c><v>{value}</v></c>"

    relation = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    link = f'<Relationship Id="{{0}}" Type="{relation}/{{1}}" Target="{{2}}.xml"/>'.format
    with zipfile.ZipFile(path, "w") as book:
        listed = "".join(f'<sheet name="{name}" r:id="{name}"/>' for name in sheets)
        links = "".join(link(name, "worksheet", f"worksheets/{name}") for name in sheets)
        root = link("book", "officeDocument", "xl/workbook")
        book.writestr("_rels/.rels", f"<Relationships>{root}</Relationships>")
        book.writestr("xl/_rels/workbook.xml.rels", f"<Relationships>{links}</Relationships>")
        text = f'<workbook xmlns:r="{relation}"><sheets>{listed}</sheets></workbook>'
        book.writestr("xl/workbook.xml", text)
        for name, rows in sheets.items():
            data = "".join(f"<row>{''.join(map(cell, row))}</row>" for row in rows)
            text = f"<worksheet><sheetData>{data}</sheetData></worksheet>"
            book.writestr(f"xl/worksheets/{name}.xml", text)
    return path


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("t.fits", "fits"),
        ("t.FIT.gz", "fits"),
        ("t.txt", "ascii.mrt"),
        ("t.tex", "ascii.latex"),
        ("t.txt", "ascii.aastex"),
    ],
)
def test_what_astropy_writes_is_read_with_its_units(tmp_path, name, kind):
    clocks().write(tmp_path / name, format=kind)
    assert chi2(hubble(tmp_path / name)) == pytest.approx(CHI2)
    for table in (clocks(unit="1 / Gyr"), clocks(error_unit="km")):
        table.write(tmp_path / name, format=kind, overwrite=True)
        with pytest.raises(WzgridError, match="None is known to be the plain"):
            hubble(tmp_path / name)


@pytest.mark.parametrize(
    "text",
    [
        r"""\begin{table*}[t]
        \caption{From 3 surveys, at 68\% CL, with $H_0 = 70.0$ and 0.3 for $\Omega_m$.}
        \begin{tabular}{@{}l|c p{2cm}@{}} \toprule
        \textbf{Redshift} $z$ & $H(z) \pm \sigma_H$ & Ref. \\
          & [km\,s$^{-1}$\,Mpc$^{-1}$] & \\ \cmidrule(lr){1-2}
        \multicolumn{3}{c}{Clocks} \\
        $0.1$ & $69 \pm 12$\tnote{a} & \cite{2005A&A...1} \\[2pt] % 0.2 & 70 & 5 \\
        % 0.3 & $75 \pm 3$ & \\
        0.4 & \num{95} $\pm$ 17 &
           Simon \& Stern \\% 0.5 & 99 \\
        \hline
        0.9 & $\mathbf{1.17 \times 10^{2}}\pm23$ & \ldots
        \end{tabular}
        \end{table*}""",
        r"""\begin{deluxetable*}{lccc}[t]
        \tablecaption{Rates at 3 redshifts \label{t:1}}
        \tablewidth{0pt}
        \tablehead{
          \colhead{Survey} & \colhead{$\sigma_{H}$} &
          \colhead{$z_{\rm eff}$} & \colhead{$H$\tablenotemark{a}} \\
          \colhead{(1)} & \colhead{(2)} & \colhead{(3)} & \colhead{(4)}
        }
        \startdata
        A & 12 & 0.1 & \phn69 \\ B & 17 & 0.4 & 95 \\
        \nodata & 23 & 0.9 & 117
        \enddata
        \tablenotetext{a}{In km/s/Mpc, 1.0 to 2.0.}
        \end{deluxetable*}""",
        "0.1 & 69 & 12 \\\\\n\\hline\n0.4 & 95 & 17 \\\\\n0.9 & 117 & 23 \\\\",
        r"0.1 & 69$^a$ & 12 \\ 0.4$^{\rm b}$ & 95 & 17 \\ 0.9 & $117^{\dagger}$ & $23^*$",
    ],
    ids=["tabular", "deluxetable", "rows alone", "notes"],
)
def test_latex_as_papers_write_it(tmp_path, text):
    (tmp_path / "t.tex").write_text(text)
    assert chi2(hubble(tmp_path / "t.tex")) == pytest.approx(CHI2)


def test_a_papers_bao_table(tmp_path):
    text = r"""\begin{tabular}{lccccc}
    Tracer & $z_\mathrm{eff}$ & $D_V/r_d$ & $D_{\rm M}/r_{\rm d}$ & $D_H/r_d$ & $r_{M,H}$ \\ \hline
    BGS & 0.3 & $7.9 \pm 0.1$ & --- & --- & --- \\
    LRG & 0.5 & \nodata & $13.2 \pm 0.2$ & $22.1 \pm 0.4$ & $-0.45$ \\
    \end{tabular}"""
    mean = "0.3 7.9 DV_over_rs\n0.5 13.2 DM_over_rs\n0.5 22.1 DH_over_rs"
    expected = chi2(from_text(tmp_path, "bao", mean, "0.01 0 0\n0 0.04 -0.036\n0 -0.036 0.16"))
    assert chi2(from_text(tmp_path, "bao", text)) == pytest.approx(expected)
    assert chi2(from_text(tmp_path, "bao", f"{text}\n{text}", sheet=2)) == pytest.approx(expected)
    with pytest.raises(WzgridError, match="line 4: a value must have one symmetric error"):
        from_text(tmp_path, "bao", text.replace(r"22.1 \pm 0.4", "22.1^{+0.4}_{-0.3}"))


def test_a_workbook_is_read_as_its_sheet_of_numbers(tmp_path):
    titled = [["My clocks, 2024"], [], *CLOCKS]
    book = write_workbook(tmp_path / "t.xlsx", Notes=[["See table 1"]], Clocks=titled)
    assert chi2(hubble(book)) == pytest.approx(CHI2)
    matrix = write_workbook(tmp_path / "c.xlsx", Covariance=np.diag(4 * ERROR**2))
    assert chi2(hubble(book, covariance=matrix)) == pytest.approx(CHI2 / 4)
    write_workbook(book, Old=CLOCKS[:2], New=CLOCKS, Bad=[*CLOCKS, [1.2, "?", 3]])
    with pytest.raises(WzgridError, match="holds these tables: 1 Old, 2 New, 3 Bad"):
        hubble(book)
    assert chi2(hubble(book, sheet="new")) == chi2(hubble(book, sheet=2)) == pytest.approx(CHI2)
    with pytest.raises(WzgridError, match=r"t.xlsx, row 5: H is '\?'"):
        hubble(book, sheet="Bad")


def test_a_fits_file_may_hold_a_table_and_its_covariance(tmp_path):
    path = tmp_path / "t.fits"
    fits.HDUList([fits.PrimaryHDU(np.diag(4 * ERROR**2)), fits.BinTableHDU(clocks())]).writeto(path)
    assert chi2(hubble(path, covariance=path)) == pytest.approx(CHI2 / 4)
    table = Table([[0.5], [0.45], ["fsigma8"], [0.05]], names=["z", "value", "quantity", "error"])
    table.write(path, overwrite=True)
    assert declared({"kind": "bao", "mean": path}).basis == Basis.GROWTH


def test_union3s_image_holds_its_inverse_covariance(tmp_path, store, released):
    z, mu = np.loadtxt(store("Union3/lcparam_full.txt"), usecols=(1, 4)).T
    covariance = np.loadtxt(store("Union3/mag_covmat.txt"), skiprows=1).reshape(22, 22)
    image = np.block([[np.zeros((1, 1)), z], [mu[:, None], np.linalg.inv(covariance)]])
    fits.writeto(tmp_path / "mu_mat.fits", image)
    entry = {"kind": "supernovae", "table": tmp_path / "mu_mat.fits"}
    assert chi2(load(entry)) == pytest.approx(chi2(released("union3")))
    far = load({"kind": "subset", "of": "union3", "z_min": 0.2})
    assert chi2(load(entry | {"z_min": 0.2})) == pytest.approx(chi2(far))


@pytest.mark.parametrize("name", ["t.fits", "t.xlsx"])
def test_a_broken_file_is_named(tmp_path, name):
    (tmp_path / name).write_text("0.1 69 12")
    with pytest.raises(WzgridError, match=f"{name} cannot be read as"):
        hubble(tmp_path / name)


def test_plain_text_does_not_wait_for_the_libraries(tmp_path):
    (tmp_path / "t.txt").write_text("0.1 69 12")
    code = """
import sys
from wzgrid.data.user import measured
priors = {"H0": (20, 100), "rdrag": (100, 200)}
measured("mine", {"kind": "hubble", "table": "t.txt"}, priors).build(None, None)
assert not {"astropy", "python_calamine"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)
