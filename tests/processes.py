"""Plan the workflow, or start it in the background, watch it, and kill it."""

import os
import re
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import yaml
from wzgrid.core.paths import ROOT


def command(folder, config, *arguments, root=ROOT):
    """What `run_snakemake` would run."""
    Path(folder, "study.yaml").write_text(yaml.safe_dump(config))
    words = [sys.executable, "-m", "snakemake", *arguments, "--snakefile", root / "Snakefile"]
    return [*words, "--cores", "2", "--configfile", "study.yaml"]


def planned(folder, config, *arguments, root=ROOT, env=None):
    """The files that a dry run would make."""
    words = command(folder, config, *arguments, "-n", root=root)
    done = subprocess.run(words, cwd=folder, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    lists = re.findall(r"^ +output: (.*)$", done.stdout + done.stderr, re.M)
    return {path for paths in lists for path in paths.split(", ")}


@contextmanager
def started(folder, config, *arguments):
    """Whatever is left of the run gets kill -9."""
    words = command(folder, config, *arguments)
    with open(Path(folder, "output.txt"), "w") as output:
        process = psutil.Popen(
            words,
            cwd=folder,
            env=os.environ,  # As in `run_snakemake`.
            stdout=output,
            stderr=subprocess.STDOUT,
            preexec_fn=_as_from_a_terminal,
        )
    process.output = Path(folder, "output.txt").read_text
    try:
        yield process
    finally:
        _kill_tree(process)


def _as_from_a_terminal():
    os.setpgid(0, 0)
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def _kill_tree(process):
    with suppress(psutil.NoSuchProcess):
        # Stopped first, so that it starts nothing new and tidies nothing up.
        process.suspend()
        children = process.children()
        for child in children:
            _kill_tree(child)
        process.kill()
    if isinstance(process, psutil.Popen):
        process.wait()


def wait_until(condition, process, seconds=600):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert process.poll() is None and time.monotonic() < deadline, process.output()[-4000:]
        time.sleep(0.02)
    return found


def stamps(paths):
    """A file that is made again gets a new inode or time."""
    return {path: (path.stat().st_ino, path.stat().st_mtime_ns) for path in paths}
