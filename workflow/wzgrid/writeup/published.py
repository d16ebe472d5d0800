"""What the comparisons with Hee et al. and with DESI say."""

from collections.abc import Iterator

import pandas as pd

from wzgrid.analysis.claims import STATEMENTS
from wzgrid.analysis.tables import FAILED, model_label
from wzgrid.study.grid import Study
from wzgrid.writeup.document import Block
from wzgrid.writeup.findings import extreme, rows_of


def paper_findings(table: pd.DataFrame) -> Iterator[Block]:
    def worst(quantity: str, column: str = "difference") -> str:
        return f"{rows_of(table, quantity=quantity)[column].abs().max():.2f}"

    if (table["status"] == FAILED).any():
        yield "Cells that the comparison needs have failed. paper_comparison.csv has the rest."
        return
    error = rows_of(table, quantity="ln_bayes")["paper_err"].max()
    text = (
        f"Our Bayes factors differ from the paper's (± {error}) by at most {worst('ln_bayes')}, "
        f"our KL divergences from the prior by {worst('kl_prior')} nats, and those from a flat "
        f"plane by {worst('kl_flat')} nats."
    )
    if table["truncated"].notna().any():
        text += (
            " Under the BAO-truncated prior, which the paper appears to have used, the first two "
            f"become {worst('ln_bayes', 'truncated_difference')} and "
            f"{worst('kl_prior', 'truncated_difference')}."
        )
    yield text
    claims = []
    for row in table[table["quantity"].isin(STATEMENTS)].itertuples():
        verdict = "reproduced" if row.reproduced == "yes" else "not reproduced"
        if isinstance(row.truncated_reproduced, str) and row.truncated_reproduced != row.reproduced:
            verdict += " (the reverse under the BAO-truncated prior)"
        claims.append(f"{STATEMENTS[row.quantity]}: {verdict}.")
    yield claims


def desi_findings(study: Study, table: pd.DataFrame) -> str:
    text = f"desi_comparison.csv sets {table['ours'].count()} of our numbers beside DESI's."
    if len(means := table.dropna(subset="difference_sigma")):
        far = extreme(means.assign(gap=means["difference_sigma"].abs()), "gap")
        text += (
            f" Means differ by at most {far.gap:.2f} of the published error, for {far.quantity} in "
            f"{model_label(study, far.model)} on {far.desi_data}."
        )
    if len(gains := rows_of(table, quantity="delta_chi2")["difference"].dropna()):
        text += f" Δχ² differs by at most {gains.abs().max():.2f}."
    return text
