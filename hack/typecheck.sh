#!/bin/sh
# Checks the JSDoc types of every JavaScript project, which is each folder with a tsconfig.json.
set -eu

cd "$(dirname "$0")/.."
tools=$PWD/.tools/typescript
packages="typescript@5.9.3 @types/node@20.19.0"

if [ "$(cat "$tools/installed" 2>/dev/null)" != "$packages" ]; then
  command -v npm >/dev/null || { echo "hack/typecheck.sh: npm is needed to install TypeScript" >&2; exit 1; }
  mkdir -p "$tools"
  # shellcheck disable=SC2086 # The list is split on purpose.
  npm install --prefix "$tools" --ignore-scripts --no-audit --no-fund --loglevel=error $packages >&2
  echo "$packages" >"$tools/installed"
fi

find . \( -name node_modules -o -name '.?*' -o -path ./bin -o -path ./dist \) -prune -o -name tsconfig.json -print | sort | {
  status=0
  while IFS= read -r project; do
    echo "tsc $project"
    "$tools/node_modules/.bin/tsc" --noEmit --project "$project" --typeRoots "$tools/node_modules/@types" || status=1
  done
  exit $status
}
