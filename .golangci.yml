version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errname
    - errorlint
    - exhaustive
    - gocognit
    - gocritic
    - intrange
    - misspell
    - modernize
    - nilerr
    - nilnil
    - noctx
    - nolintlint
    - predeclared
    - revive
    - rowserrcheck
    - sloglint
    - testifylint
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
    - wastedassign
  settings:
    # The direction of imports, as docs/architecture.md describes it.
    depguard:
      rules:
        internal:
          # A test, and a package that only serves tests, may start the whole of Berth.
          files: ["${base-path}/internal/**", "!$test", "!**/*test/*.go"]
          deny:
            - { pkg: berth/web, desc: internal knows no handlers }
            - { pkg: github.com/labstack/echo, desc: internal knows no handlers }
            - { pkg: github.com/danielgtaylor/huma, desc: internal knows no handlers }
            - { pkg: berth/templates, desc: internal knows no pages }
            - { pkg: berth/static, desc: internal knows no pages }
            - { pkg: github.com/a-h/templ, desc: internal knows no pages }
        templates:
          files: ["${base-path}/templates/**"]
          deny:
            - { pkg: berth/web, desc: a page is given its data by a handler }
            - { pkg: github.com/labstack/echo, desc: a page is given its data by a handler }
            - { pkg: berth/internal/app$, desc: a page is given its data by a handler }
        ground:
          files: ["${base-path}/internal/{access,audit,db,fault,idempotency,installation,jobs,keyed,live,naming,namespace,plaintext,redact,seal,validate}/*.go", "!$test"]
          list-mode: lax
          allow:
            - berth/internal/access$
            - berth/internal/audit$
            - berth/internal/db$
            - berth/internal/fault$
            - berth/internal/keyed$
            - berth/internal/live$
            - berth/internal/namespace$
            - berth/internal/naming$
            - berth/internal/seal$
          deny:
            - { pkg: berth/internal, desc: the ground packages know nothing of Agents }
        kubernetes:
          files: [$all, "!${base-path}/cmd/berth/**", "!${base-path}/bench/**", "!${base-path}/internal/compute/kubernetes/**"]
          deny:
            - { pkg: k8s.io, desc: only the Kubernetes driver knows Kubernetes }
            - { pkg: sigs.k8s.io, desc: only the Kubernetes driver knows Kubernetes }
    exhaustive:
      default-signifies-exhaustive: true
    gocognit:
      min-complexity: 20
    nolintlint:
      require-explanation: true
      require-specific: true
    staticcheck:
      # ST1005: an error that a person reads is a sentence, with a capital.
      checks: [all, -ST1005]
  exclusions:
    presets: [std-error-handling]

formatters:
  enable: [gci, gofumpt]
  settings:
    gci:
      sections: [standard, default, localmodule]
      custom-order: true
    gofumpt:
      module-path: berth

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

run:
  allow-parallel-runners: true
