"""Check a config against the schema and fill in its defaults."""

import copy
import math
import os
from functools import cache
from typing import Any

import numpy as np
import yaml
from jsonschema import Draft202012Validator, ValidationError, validators

from wzgrid.core.arrays import Range
from wzgrid.core.errors import WzgridError, suggestion
from wzgrid.core.paths import ROOT
from wzgrid.cosmology.extensions import EXTENSIONS
from wzgrid.cosmology.extensions.extension import Extension
from wzgrid.cosmology.names import parameter_hint

Config = dict[str, Any]
# JSON Schema counts 1.0 as an integer, and numpy does not.
_INTEGERS = Draft202012Validator.TYPE_CHECKER.redefine("integer", lambda _, x: type(x) is int)
_Validator = validators.extend(Draft202012Validator, type_checker=_INTEGERS)


@cache
def schema() -> Config:
    """Read the main file, and add the others' definitions and each extension's range."""
    main, *parts = (
        yaml.load(
            (ROOT / "workflow" / "schemas" / f"{name}.schema.yaml").read_bytes(), yaml.CSafeLoader
        )
        for name in ("config", "datasets", "figures")
    )
    for part in parts:
        main["properties"] |= part["properties"]
        main["$defs"] |= part.get("$defs", {})
    ranges = {name: _range_rule(extension) for name, extension in EXTENSIONS.items()}
    main["properties"]["priors"]["properties"] |= ranges
    main["properties"]["sensitivity"]["properties"]["priors"]["items"]["properties"] |= {
        name: {"$ref": f"#/properties/priors/properties/{name}"} for name in ranges
    }
    return main


def _range_rule(extension: Extension) -> Config:
    return {
        "description": f"{extension.description}, for +{extension.name}.",
        "default": list(extension.parameter.bounds),
        "$ref": "#/$defs/pair",
        "items": dict(zip(("minimum", "maximum"), extension.limits, strict=True)),
    }


@cache
def default_priors() -> dict[str, Range]:
    """The ranges under `priors` that a study has unless it chooses others."""
    ranges = _with_defaults({}, schema())["priors"]
    return {name: (float(low), float(high)) for name, (low, high) in ranges.items()}


def checked(config: Config) -> Config:
    """A complete copy of the config, or an error that names the first key at fault."""
    config = _with_defaults(_plain(config), schema())
    validator = _Validator(schema())
    for error in list(validator.iter_errors(config)):
        _read_as_number(config, error)
    for error in validator.iter_errors(config):
        raise WzgridError(_explain(error))
    return config


def _plain(value: Any) -> Any:
    """Snakemake hands over OrderedDicts, and YAML can spell .nan, which passes every bound."""
    if isinstance(value, dict):
        return {str(key): _plain(member) for key, member in value.items()}
    if isinstance(value, np.ndarray | np.generic):
        return _plain(value.tolist())
    if isinstance(value, os.PathLike):
        return os.fspath(value)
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
    """YAML reads 1e-3 as text, and so does Snakemake all that is nested in --config. 1.0 is 1."""
    whole = isinstance(error.instance, float) and error.validator_value == "integer"
    if error.validator != "type" or not (whole or isinstance(error.instance, str)):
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
        hint = parameter_hint if "priors" in error.absolute_path else suggestion
        return f"Unknown config key {unknown!r}{place}. {hint(unknown, rule['properties'])}"
    if error.validator == "enum":
        nearest = suggestion(str(error.instance), rule["enum"])
        return f"Config key {where} cannot be {error.instance!r}. {nearest}"
    if error.validator == "uniqueItems":
        items: Any = error.instance
        repeated = next(item for item in items if items.count(item) > 1)
        return f"Config key {where} lists {repeated!r} more than once."
    if error.validator in ("maxItems", "maxProperties"):
        entries: Any = error.instance
        limit = error.validator_value
        return f"Config key {where} has {len(entries):,} entries: the limit is {limit}."
    if error.validator == "pattern":
        return f"Config key {where} cannot hold {error.instance!r}. {rule['description']}"
    return f"Config key {where}: {error.message}."
