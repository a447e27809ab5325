name: GPU gate

on: pull_request

permissions:
  contents: read

concurrency:
  group: gpu-gate-${{ github.ref }}
  cancel-in-progress: true

jobs:
  compare:
    if: github.event.pull_request.head.repo.full_name == github.repository
    runs-on: [self-hosted, linux, gpu]
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 2 # the merge commit and its first parent, the base
          persist-credentials: false
      - run: ci/test.sh --require-gpu
      - run: ci/compare.sh HEAD^ --require-gpu
      - if: ${{ !cancelled() }}
        uses: ./.github/actions/publish
        with:
          name: results
      - name: The action for users' kernels, on the example
        uses: ./.github/actions/gate-pack
        with:
          sources: examples/my_sgemm.cu
          artifact: example-results

  # The check to require. GitHub counts a skipped job as passed, which would let forks through.
  verdict:
    needs: compare
    if: always()
    runs-on: ubuntu-24.04
    permissions: {}
    steps:
      - if: needs.compare.result == 'skipped'
        run: echo "::error::Forks do not run on the GPU. Review the commit, then open it from a branch of this repository."
      - if: needs.compare.result != 'success'
        run: exit 1
