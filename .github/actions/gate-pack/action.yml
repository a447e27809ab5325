name: Gate GEMM kernels
description: Verifies your kernels, times them against those of the base commit, and fails if they are wrong or slower.
inputs:
  sources:
    description: The .cu files that register the kernels, one a line, or one .py file
    required: true
  base:
    description: The commit to compare with. The default suits a pull request checked out with fetch-depth 2.
    default: HEAD^
  flags:
    description: For ci/compare.sh, one a line, such as --suite=shapes.csv, --threshold=1 or --nvcc=-Iinclude
    default: ''
  build:
    description: A command to run in each side's checkout first, as for an extension module
    default: ''
  base-python:
    description: The base's interpreter. With the base HEAD, this judges an upgrade of Triton or PyTorch.
    default: ''
  installed:
    description: Where gemm is installed on the runner. Without it, gemm is built first.
    default: ''
  require-gpu:
    description: With false, a runner without a GPU judges the kernels that run on the host
    default: 'true'
  artifact:
    description: The name of the artifact that holds results and reports
    default: gemm-results
runs:
  using: composite
  steps:
    - shell: bash
      run: '"$GITHUB_ACTION_PATH/run.sh"'
      env:
        INPUT_SOURCES: ${{ inputs.sources }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_FLAGS: ${{ inputs.flags }}
        INPUT_BUILD: ${{ inputs.build }}
        INPUT_BASE_PYTHON: ${{ inputs.base-python }}
        INPUT_INSTALLED: ${{ inputs.installed }}
        INPUT_REQUIRE_GPU: ${{ inputs.require-gpu }}
    - if: ${{ !cancelled() }}
      uses: actions/upload-artifact@v7
      with:
        name: ${{ inputs.artifact }}
        path: ${{ runner.temp }}/gemm-results
