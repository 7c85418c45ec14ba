# Runs .ci/run on Debian 12, whose packages the tests are written for. Tracing needs a privileged
# container, and the host's pid namespace, which is the one that tracepoints report.
name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    container:
      image: debian:12
      options: --privileged --pid=host --cgroupns=host
    steps:
      - name: Install what the checkout and make deps need
        run: apt-get update && apt-get install -y --no-install-recommends bzip2 ca-certificates git make
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - name: Run .ci/run
        run: |
          git config --global --add safe.directory '*'
          echo 2 >/proc/sys/kernel/perf_event_paranoid  # the upstream default; Ubuntu has 4
          .ci/run
