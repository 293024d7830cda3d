version: "2"
run:
  build-tags: [e2e]
  timeout: 20m
linters:
  default: standard
  enable: [bodyclose, copyloopvar, errorlint, funlen, ginkgolinter, misspell, nilerr, rowserrcheck, unconvert]
  settings:
    funlen: {lines: 90, statements: 60}
  exclusions:
    presets: [std-error-handling]
    rules:
      - path: _test\.go
        linters: [funlen]
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [bobbin.dev/bobbin]
