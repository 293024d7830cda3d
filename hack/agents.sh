#!/bin/sh
# Installs the pinned agent programs into .tools/agents/ unless they are there, and prints the
# folder that holds their launchers.
#
#   hack/agents.sh [opencode|gemini|codex|claude|pi]...    the default is all five
set -eu

tools=$(cd "$(dirname "$0")/.." && mkdir -p .tools && cd -P .tools && pwd)
agents=$tools/agents

fail() {
  echo "hack/agents.sh: $*" >&2
  exit 1
}

# pin NAME sets the npm package, and the pattern of its program under node_modules/. Native programs
# are named directly, since the packages' own launchers need install scripts or keep a Node process.
pin() {
  case $1 in
  opencode) package=opencode-ai@1.19.5 program="opencode-$(platform)/bin/opencode" ;;
  gemini) package=@google/gemini-cli@0.72.0 program=@google/gemini-cli/bundle/gemini.js ;;
  codex) package=@openai/codex@0.177.4 program="@openai/codex-$(platform)/vendor/*/bin/codex" ;;
  claude) package=@anthropic-ai/claude-code@2.1.358 program="@anthropic-ai/claude-code-$(platform)/claude" ;;
  pi) package=@earendil-works/pi-coding-agent@1.11.0 program=@earendil-works/pi-coding-agent/dist/bundle/cli.js ;;
  *) fail "unknown agent \"$1\"; choose among opencode, gemini, codex, claude and pi" ;;
  esac
}

platform() { node -p 'process.platform + "-" + process.arch'; }

install() {
  pin "$1"
  [ -x "$agents/bin/$1" ] && [ "$(cat "$agents/$1/installed" 2>/dev/null)" = "$package" ] && return
  echo "Installing $package" >&2
  rm -rf "${agents:?}/$1"
  mkdir -p "$agents/$1"
  npm install --prefix "$agents/$1" --ignore-scripts --no-audit --no-fund --loglevel=error "$package" >&2
  # shellcheck disable=SC2086 # The pattern is expanded on purpose.
  path=$(cd "$agents/$1/node_modules" && ls -d $program) || fail "$package has no program for $(platform)"
  chmod +x "$agents/$1/node_modules/$path"
  rm -f "$agents/bin/$1"
  if [ "$1" = pi ]; then # It needs a later Node.js than the others do.
    node=$("$(dirname "$0")/tools.sh" node)
    node=$(cd -P "$node" && pwd)
    printf '#!/bin/sh\nexec "%s" "%s" "$@"\n' "$node/node" "$agents/$1/node_modules/$path" >"$agents/bin/$1"
    chmod +x "$agents/bin/$1"
  else
    ln -s "../$1/node_modules/$path" "$agents/bin/$1"
  fi
  echo "$package" >"$agents/$1/installed"
}

command -v npm >/dev/null || fail "Node.js 20.6 or later, with npm, is needed to install the agents"
mkdir -p "$agents/bin"
# Test suites run side by side, and each asks for its agents.
exec 9>"$agents/lock"
flock 9
[ $# -gt 0 ] || set -- opencode gemini codex claude pi
for name; do install "$name"; done
echo "$agents/bin"
