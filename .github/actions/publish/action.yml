name: Publish results
description: Shows the gate's report as the job's summary, and keeps build/results as an artifact.
inputs:
  name:
    description: The artifact's name
    required: true
runs:
  using: composite
  steps:
    - if: hashFiles('build/results/summary.md') != ''
      shell: bash
      run: cat build/results/summary.md >>"$GITHUB_STEP_SUMMARY"
    - uses: actions/upload-artifact@v7
      with:
        name: ${{ inputs.name }}
        path: build/results
