name: Refresh the baseline

on: workflow_dispatch

permissions:
  contents: read

jobs:
  record:
    runs-on: [self-hosted, linux, gpu]
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - run: ci/bench.sh --require-gpu --accept
      # Unpack it over baselines/ and open a pull request: the runner can write nothing.
      - uses: actions/upload-artifact@v7
        with:
          name: baselines
          path: baselines
