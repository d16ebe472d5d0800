"""The options that a command must repeat to act on the same study in the same way."""

import argparse
import shlex

_SINGLE = (
    ("--snakefile", "-s"),
    ("--directory", "-d"),
    ("--profile",),
    ("--workflow-profile",),
    ("--executor", "-e"),
    ("--cores", "-c"),
    ("--jobs", "-j"),
)
_LISTS = (
    ("--software-deployment-method", "--sdm"),
    ("--configfile", "--configfiles"),
    ("--config", "-C"),
)


def repeated_options(arguments: list[str]) -> str:
    """Out of Snakemake's command line. They go after a target, since a list would swallow it."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    for names in _SINGLE:
        parser.add_argument(*names, dest=names[0], nargs="?", const="")
    for names in _LISTS:
        parser.add_argument(*names, dest=names[0], nargs="*")
    words = []
    for option, value in vars(parser.parse_known_args(arguments)[0]).items():
        if value is not None:
            words += [option, *(value if isinstance(value, list) else filter(None, [value]))]
    return shlex.join(words)
