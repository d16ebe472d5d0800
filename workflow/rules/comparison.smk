from wzgrid import paper

PAPER_COMBINATIONS = paper.paper_combinations(STUDY)
COMPARISON = [table("paper_comparison")] if PAPER_COMBINATIONS else []


if PAPER_COMBINATIONS:
    PAPER_FULLEST = PAPER_COMBINATIONS[paper.ALL_DATA]

    rule compare_with_paper:
        input:
            cells=cells(models=[paper.KL_MODEL], combinations=PAPER_COMBINATIONS.values()),
            fullest=cells(models=paper.MODELS, combinations=[PAPER_FULLEST]),
            tables=[table("evidences"), table("kl"), table("bands")],
            data=datasets({paper.TRUNCATING_DATA} & set(PAPER_FULLEST.split("+"))),
            emulator=cell_emulator(paper.KL_MODEL, PAPER_FULLEST),
        output:
            table=table("paper_comparison"),
        log:
            f"{OUT}/logs/paper_comparison.log",
        localrule: True
        conda:
            ENV
        params:
            settings=lambda w: settings(letters=PAPER_COMBINATIONS, seed=STUDY.config["seed"]),
        shell:
            "job analysis.comparison:compare_with_paper"
            " --log {log:q}"
            " --settings {params.settings:q} --cells {input.cells:q} {input.fullest:q}"
            " --tables {input.tables:q} --data {input.data:q} --emulator {input.emulator:q}"
            " --table {output.table:q}"
