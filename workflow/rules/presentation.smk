# Which figures a study has, and what each one reads.
from wzgrid.analysis.planes import planes_path
from wzgrid.core.fingerprint import code_fingerprint
from wzgrid.cosmology.model import REFERENCE
from wzgrid.figures.appearance import appearance
from wzgrid.figures.kinds import (
    KINDS,
    Scope,
    combinations_of,
    figure_stem,
    grid_model,
    models_drawn,
    models_of,
)

try:
    APPEARANCE = appearance(STUDY)
except WzgridError as error:
    sys.exit(f"wzgrid: {error}")


def figure_path(name, suffix):
    return figure_stem(STUDY, name, "{model}", "{combination}") + f".{suffix}"


def figures(target):
    """The figures that a target asks for. Those of any other cell can be asked for by name."""
    return [
        path
        for name, kind in KINDS.items()
        if kind.target == target and models_drawn(STUDY, name)
        for path in expand(
            figure_path(name, "{suffix}"),
            suffix=["pdf", "png"],
            **{
                wildcard: models_drawn(STUDY, name) if wildcard == "model" else STUDY.picked(target)
                for wildcard in kind.per
            },
        )
    ]


def figure_subject(name, wildcards):
    model = wildcards.get("model", grid_model(STUDY))
    return model, combinations_of(STUDY, name, wildcards.get("combination", ""))


def figure_inputs(name):
    kind = KINDS[name]

    def inputs(wildcards):
        model, shown = figure_subject(name, wildcards)
        found = [table(one) for one in kind.tables]
        if kind.scope == Scope.MODEL:
            models = [REFERENCE, model]
            found += [*cells(models=models, combinations=shown), *checks(models=models)]
            return found + [planes_path(STUDY, model)] * kind.planes
        # Tensions have cells of their own.
        return found + [table("evidences")] * bool(shown) + [planes_path(STUDY)] * kind.planes

    return inputs


def figure_fingerprint(name):
    shared = code_fingerprint("wzgrid.figures.draw"), APPEARANCE, model_labels(STUDY)
    return lambda w: stage(f"wzgrid.figures.{name}", shared, figure_subject(name, w))


def figure_category(kind):
    if kind.target != "figures":
        return "5. Significance"
    if "model" in kind.per:
        return "4. By model"
    return "3. By combination" if kind.per else "2. The whole grid"


def figure_labels(kind):
    by_data = len(kind.per) > 1 or (kind.per and kind.target != "figures")
    return {"figure": kind.title} | ({"data": "{combination}"} if by_data else {})
