name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-latest
    # Debian, as root, because the run installs and starts Slurm.
    container:
      image: python:3.11-bookworm
      # Slurm waits for a cancelled job's orphans, which the container's first process must reap.
      options: --init
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
        with: {init-shell: none}
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - name: Resolve the host name to loopback, the only address on which .ci/slurm starts
        # The file is a mount, so it is written in place.
        run: |
          others=$(grep -vw "$(hostname)" /etc/hosts)
          printf '%s\n127.0.0.1 %s\n' "$others" "$(hostname)" >/etc/hosts
      - run: bash .ci/run
