version: "2"
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - gocognit
    - gocritic
    - intrange
    - misspell
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - wastedassign
  settings:
    gocognit:
      min-complexity: 40
    misspell:
      ignore-rules: [mincost]
    nolintlint:
      require-explanation: true
      require-specific: true
    depguard:
      rules:
        # tests/imports holds the rules that cover indirect imports too.
        problems-are-reached-through-plugins:
          files: ["!**/flow/**", "!**/plugins/builtin/**", "!**/solve/**", "!**/bench/**", "!**/examples/**", "!$test"]
          deny:
            - { pkg: github.com/solverfarm/solverfarm/flow, desc: only plugins/builtin and solve import flow/ }
  exclusions:
    generated: lax
    # Leaves out unchecked errors of Close, Flush, Remove and printing. Writers check Close themselves.
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
