"""Check a config against the schema and fill in its defaults."""

import copy
import difflib
import math
from collections.abc import Iterable
from functools import cache
from typing import Any

import yaml
from jsonschema import Draft202012Validator, ValidationError

from wzgrid.common import ROOT, WzgridError

Config = dict[str, Any]


@cache
def schema() -> Config:
    text = (ROOT / "workflow" / "schemas" / "config.schema.yaml").read_text(encoding="utf-8")
    return yaml.load(text, yaml.CSafeLoader)


def suggestion(word: str, known: Iterable[str]) -> str:
    by_lower = {name.lower(): name for name in known}
    nearest = difflib.get_close_matches(word.lower(), by_lower, n=1, cutoff=0.4)
    return f"Did you mean {by_lower[nearest[0]]!r}?" if nearest else f"Use {', '.join(known)}."


def checked(config: Config) -> Config:
    """A complete copy of the config, or an error that names the first key at fault."""
    config = _with_defaults(_plain(config), schema())
    validator = Draft202012Validator(schema())
    for error in list(validator.iter_errors(config)):
        _read_as_number(config, error)
    for error in validator.iter_errors(config):
        raise WzgridError(_explain(error))
    return config


def _plain(value: Any) -> Any:
    """Snakemake hands over OrderedDicts, and YAML can spell .nan, which passes every bound."""
    if isinstance(value, dict):
        return {str(key): _plain(member) for key, member in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(member) for member in value]
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value


def _with_defaults(value: Any, rules: Config) -> Any:
    if isinstance(value, dict):
        for key, rule in rules.get("properties", {}).items():
            if key not in value and "default" in rule:
                value[key] = copy.deepcopy(rule["default"])
            if key in value:
                _with_defaults(value[key], rule)
    return value


def _read_as_number(config: Config, error: ValidationError) -> None:
    """YAML reads 1e-3 as text, and so does Snakemake all that is nested in --config."""
    if error.validator != "type" or not isinstance(error.instance, str):
        return
    *parents, key = error.absolute_path
    holder: Any = config
    for parent in parents:
        holder = holder[parent]
    if error.validator_value == "boolean":
        holder[key] = {"true": True, "false": False}.get(error.instance.lower(), error.instance)
    elif error.validator_value in ("number", "integer"):
        try:
            number = float(error.instance)
        except ValueError:
            return
        if math.isfinite(number):
            holder[key] = int(number) if number.is_integer() else number


def _explain(error: ValidationError) -> str:
    where = ".".join(map(str, error.absolute_path))
    rule: Any = error.schema
    if error.validator == "additionalProperties":
        given: Any = error.instance
        unknown = next(key for key in given if key not in rule["properties"])
        place = f" under {where}" if where else ""
        return f"Unknown config key {unknown!r}{place}. {suggestion(unknown, rule['properties'])}"
    if error.validator == "enum":
        hint = suggestion(str(error.instance), rule["enum"])
        return f"Config key {where} cannot be {error.instance!r}. {hint}"
    if error.validator == "uniqueItems":
        items: Any = error.instance
        repeated = next(item for item in items if items.count(item) > 1)
        return f"Config key {where} lists {repeated!r} more than once."
    if error.validator == "pattern":
        return f"Config key {where} cannot hold {error.instance!r}. {rule['description']}"
    return f"Config key {where}: {error.message}."
