from wzgrid.core.files import sha256
from wzgrid.study import paper

PAPER_COMBINATIONS = paper.paper_combinations(STUDY)
COMPARISON = [table("paper_comparison")] if PAPER_COMBINATIONS else []


if PAPER_COMBINATIONS:

    rule compare_with_paper:
        input:
            cells=cells(models=[paper.KL_MODEL], combinations=PAPER_COMBINATIONS.values()),
            checks=checks(models=[paper.KL_MODEL]),
            marginals=expand(MARGINALS, model=paper.MODELS),
            planes=MODEL_PLANES.format(model=paper.KL_MODEL),
            evidences=table("evidences"),
            data=datasets({paper.TRUNCATING_DATA} & set(PAPER_COMBINATIONS[paper.ALL_DATA].names)),
            emulator=EMULATOR,
        output:
            COMPARISON,
        log:
            f"{OUT}/logs/paper_comparison.log",
        localrule: True
        conda:
            ENV
        params:
            fingerprint=stage("wzgrid.analysis.paper_comparison", sha256(paper.PUBLISHED)),
        shell:
            "job paper:compare_with_paper --log {log:q}"
