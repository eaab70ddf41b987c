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
        flow-knows-nothing-of-the-farm:
          files: ["**/flow/**", "!$test"]
          list-mode: lax
          allow: [github.com/solverfarm/solverfarm/flow]
          deny:
            - pkg: github.com/solverfarm/solverfarm
              desc: flow/ stands on its own
        analysis-knows-only-tables:
          files: ["**/analysis/**", "!$test"]
          deny:
            - { pkg: github.com/solverfarm/solverfarm/jobs, desc: analysis knows no queues }
            - { pkg: github.com/solverfarm/solverfarm/plugins, desc: analysis knows no plugins }
            - { pkg: github.com/solverfarm/solverfarm/coordinator, desc: analysis knows no farm }
            - { pkg: github.com/solverfarm/solverfarm/worker, desc: analysis knows no farm }
        problems-are-reached-through-plugins:
          files: ["!**/flow/**", "!**/plugins/builtin/**", "!**/solve/**", "!**/bench/**", "!**/examples/**", "!$test"]
          deny:
            - { pkg: github.com/solverfarm/solverfarm/flow, desc: only plugins/builtin and solve import flow/ }
        coordinator:
          files: ["**/coordinator/**", "!$test"]
          deny:
            - { pkg: github.com/solverfarm/solverfarm/worker, desc: coordinator and worker meet only on the queue }
            - { pkg: github.com/solverfarm/solverfarm/plugins/builtin, desc: the coordinator knows no particular problem }
        worker:
          files: ["**/worker/**", "!$test"]
          deny:
            - { pkg: github.com/solverfarm/solverfarm/coordinator, desc: coordinator and worker meet only on the queue }
            - { pkg: github.com/solverfarm/solverfarm/plugins/builtin, desc: the worker knows no particular problem }
  exclusions:
    generated: lax
    # Leaves out unchecked errors of Close, Flush, Remove and printing. Writers check Close themselves.
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
