version: "2"

linters:
  default: standard # errcheck, govet, ineffassign, staticcheck, unused
  enable:
    - copyloopvar
    - durationcheck
    - errorlint
    - gocritic
    - gosec
    - intrange
    - misspell
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - wastedassign
  settings:
    gosec:
      excludes:
        - G115 # Conversions between counts, slots and indexes are everywhere, and bounded.
        - G204 # Running the program that the user names is the product's job,
        - G304 # and so is reading the files that the user names.
        - G301 # Reports are for other people and programs to read.
        - G302
        - G306
        - G404 # Runs must be repeatable from a seed.
        - G702
        - G703
    nolintlint:
      allow-unused: true
      require-explanation: true
      require-specific: true
  exclusions:
    presets:
      - std-error-handling
    rules:
      - path: _test\.go
        linters: [gosec, unparam]
      # The model's vocabulary is imported with a dot, so that a rule reads like its sentence.
      - path: model/
        text: "ST1001|dot-imports"
      - path: internal/
        linters: [revive]
        text: "^exported: exported (method|const)"
      # It is called through a type constraint, which this version does not follow.
      - path: queue/heap\.go
        linters: [unused]
        text: '\[\w\]\)?\.place is unused'

formatters:
  enable:
    - gofmt

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
