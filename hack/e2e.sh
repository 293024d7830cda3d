#!/bin/sh
# Runs the tests in files that need the build tag e2e, one package at a time, and no others.
#
#   hack/e2e.sh [PACKAGE...]    the default is ./...
set -eu

cd "$(dirname "$0")/.."
[ $# -gt 0 ] || set -- ./...
status=0
for dir in $(go list -tags e2e -f '{{.Dir}}' "$@"); do
  files=$(grep -ls '^//go:build.*[^!]e2e' "$dir"/*_test.go) || continue
  # Where a package has other tests too, Ginkgo runs only the specs of these files.
  focus=
  if [ "$(echo "$files" | wc -l)" -ne "$(ls "$dir"/*_test.go | wc -l)" ] && grep -qE '\b(Describe|DescribeTable|It)\(' $files &&
    ! grep -q 'RunSpecs(' $files; then
    focus=$(for file in $files; do printf ' -ginkgo.focus-file=/%s$' "${file##*/}"; done)
  fi
  go test -tags e2e -count=1 -timeout=40m "$dir" $focus || status=1
done
exit $status
