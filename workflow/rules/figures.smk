CORNERS = STUDY.layout.path("tables/corners/{combination}.h5")

for kind_name, kind in KINDS.items():

    rule:
        name:
            f"draw_{kind_name}"
        input:
            figure_inputs(kind_name),
        output:
            pdf=figure_path(kind_name, "pdf"),
            png=report(
                figure_path(kind_name, "png"),
                caption=f"../report/figures/{kind_name}.rst",
                category=figure_category(kind),
                subcategory=(
                    f"{{{kind.per[-1]}}}" if kind.per and kind.target == "figures" else None
                ),
                labels=figure_labels(kind),
            ),
        log:
            figure_path(kind_name, "log").replace(OUT, f"{OUT}/logs", 1),
        wildcard_constraints:
            model="|".join(map(re.escape, models_of(STUDY, kind_name))) or "(?!)",
            combination="|".join(map(re.escape, STUDY.combinations)),
        localrule: True
        conda:
            ENV
        params:
            kind=kind_name,
            model="{model}" if "model" in kind.per else "",
            combination="{combination}" if "combination" in kind.per else "",
            fingerprint=figure_fingerprint(kind_name),
        shell:
            "job figures:draw --log {log:q} --kind={params.kind}"
            " --model={params.model:q} --combination={params.combination:q}"


rule tabulate_corners:
    input:
        cells=lambda w: cells(combinations=[w.combination]),
        checks=checks(),
    output:
        CORNERS,
    log:
        f"{OUT}/logs/corners/{{combination}}.log",
    localrule: True
    conda:
        ENV
    params:
        fingerprint=stage("wzgrid.analysis.corners"),
    shell:
        "job figures:tabulate_corners --log {log:q} --combination={wildcards.combination:q}"


FIGURES = figures("figures") + expand(CORNERS, combination=STUDY.picked("figures"))
