"""Start the workflow in the background, watch it, and kill it."""

import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import yaml
from wzgrid.core.paths import ROOT


@contextmanager
def started(folder, config, *arguments):
    """The command that `run_snakemake` would run. Whatever is left of it gets kill -9."""
    Path(folder, "study.yaml").write_text(yaml.safe_dump(config))
    command = [sys.executable, "-m", "snakemake", *arguments, "--snakefile", ROOT / "Snakefile"]
    command += ["--cores", "2", "--configfile", "study.yaml"]
    with open(Path(folder, "output.txt"), "w") as output:
        process = psutil.Popen(command, cwd=folder, stdout=output, stderr=subprocess.STDOUT)
    process.output = Path(folder, "output.txt").read_text
    try:
        yield process
    finally:
        _kill_tree(process)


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


def wait_until(condition, process, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert process.poll() is None and time.monotonic() < deadline, process.output()[-4000:]
        time.sleep(0.02)
    return found


def stamps(paths):
    """A file that is made again gets a new inode or time."""
    return {path: (path.stat().st_ino, path.stat().st_mtime_ns) for path in paths}
