import re


rule tabulate_corners:
    input:
        cells=lambda w: cells(models=EXTENSIONS, combinations=[w.combination]),
        checks=checks(),
    output:
        corners=f"{OUT}/tables/corners/{{combination}}.h5",
    log:
        f"{OUT}/logs/corners/{{combination}}.log",
    localrule: True
    conda:
        ENV
    shell:
        "job analysis.corners:tabulate_corners"
        " --log {log:q} --cells {input.cells:q}"
        " --corners {output.corners:q}"


for kind_name, kind in KINDS.items():

    rule:
        name:
            f"draw_{kind_name}"
        input:
            tables=[f"{OUT}/tables/{name}" for name in kind.tables],
        output:
            pdf=f"{OUT}/figures/{stem(kind_name)}.pdf",
            png=report(
                f"{OUT}/figures/{stem(kind_name)}.png",
                caption=f"../report/figures/{kind_name}.rst",
                category=figure_category(kind),
                subcategory=(
                    f"{{{kind.per[-1]}}}" if kind.per and kind.target == "figures" else None
                ),
                labels=figure_labels(kind),
            ),
        log:
            f"{OUT}/logs/figures/{stem(kind_name)}.log",
        wildcard_constraints:
            model="|".join(EXTENSIONS) or "(?!)",
            combination="|".join(map(re.escape, STUDY.combinations)),
        localrule: True
        conda:
            ENV
        params:
            kind=kind_name,
            settings=settings(side_of(kind.target), w_range=STUDY.config["priors"]["w"]),
            model="{model}" if "model" in kind.per else GRID_MODEL,
            combination="{combination}" if kind.per else "",
        shell:
            "job figures.draw:draw"
            " --log {log:q} --kind {params.kind} --model {params.model:q}"
            " --combination {params.combination:q} --settings {params.settings:q}"
            " --tables {input.tables:q} --figures {output:q}"


FIGURES = figures("figures")
