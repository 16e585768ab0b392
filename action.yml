name: tilefuzz
description: Fuzz CUDA kernels for memory and synchronization faults, on a runner with no GPU.
branding:
  icon: grid
  color: green

inputs:
  targets:
    description: Harnesses, separated by blanks and quoted as in a shell. Patterns are expanded.
    required: true
  command:
    description: fuzz, sweep, replay or run.
    default: fuzz
  time:
    description: Seconds of fuzzing for all targets together, without compiling. The default is 60.
    default: ""
  args:
    description: More flags, such as -I include --arch sm_80, quoted as in a shell.
    default: ""
  out:
    description: The folder of the corpus and the crash files. Cache it to go on from the last run.
    default: tilefuzz-out
  reports:
    description: The folder for report.sarif, report.xml, report.html and report.json.
    default: tilefuzz-reports
  program:
    description: A tilefuzz that is already installed. Without it, the action builds and caches one.
    default: ""

outputs:
  status:
    description: 0 clean, 1 errors found, 2 usage or tool error, 3 incomplete. All but 0 fail the step.
    value: ${{ steps.check.outputs.status }}
  sarif:
    description: The SARIF report. Like the other three, it is empty if the file was not written.
    value: ${{ steps.check.outputs.sarif }}
  junit:
    description: The JUnit report.
    value: ${{ steps.check.outputs.junit }}
  html:
    description: The HTML report.
    value: ${{ steps.check.outputs.html }}
  json:
    description: The JSON report.
    value: ${{ steps.check.outputs.json }}

# An input reaches the shell only through the environment, so it is never read as code.
runs:
  using: composite
  steps:
    - id: name
      if: inputs.program == ''
      shell: bash
      run: '"$GITHUB_ACTION_PATH/scripts/action" name-cache'

    - id: restore
      if: inputs.program == ''
      uses: actions/cache/restore@v4
      with:
        key: ${{ steps.name.outputs.key }}
        path: ${{ steps.name.outputs.folder }}

    - if: inputs.program == '' && steps.restore.outputs.cache-hit != 'true'
      shell: bash
      run: '"$GITHUB_ACTION_PATH/scripts/action" install'

    # Now, because a job that goes on to find a fault saves no cache at its end.
    - if: inputs.program == '' && steps.restore.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        key: ${{ steps.name.outputs.key }}
        path: ${{ steps.name.outputs.folder }}

    - id: check
      shell: bash
      run: '"$GITHUB_ACTION_PATH/scripts/action" check'
      env:
        INPUT_TARGETS: ${{ inputs.targets }}
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_TIME: ${{ inputs.time }}
        INPUT_ARGS: ${{ inputs.args }}
        INPUT_OUT: ${{ inputs.out }}
        INPUT_REPORTS: ${{ inputs.reports }}
        INPUT_PROGRAM: ${{ inputs.program }}
