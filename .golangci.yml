version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - errorlint
    - gocritic
    - misspell
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    errcheck:
      # These only let go of something that was read, or is already undone.
      exclude-functions:
        - (io.Closer).Close
        - (net.Listener).Close
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
    staticcheck:
      dot-import-whitelist:
        - github.com/causeway/causeway/internal/clocktest
        - github.com/causeway/causeway/internal/testbed
  exclusions:
    rules:
      - path: _test\.go
        linters: [revive]
        text: dot-imports
      - path: _test\.go
        linters: [errcheck]
        source: "^\\s*defer "

formatters:
  enable:
    - gofumpt
    - goimports
  settings:
    goimports:
      local-prefixes:
        - github.com/causeway/causeway

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
