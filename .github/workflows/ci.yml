name: CI
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read
jobs:
  gates:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
        with:
          # ci/install clones the repository.
          fetch-depth: 0
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      # The gates install packages, and start engines in namespaces of their own.
      - run: sudo env "PATH=$PATH" sh -c 'git config --global --add safe.directory "$PWD" && .ci/run'
