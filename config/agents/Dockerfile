# Images for Providers, one target for each agent:
#
#   docker build --target codex --tag registry.example.com/agents/codex:0.177.4 config/agents
#
# Each installs its agent from npm when you build it. Claude Code is proprietary, so keep its image
# in a private registry. Add your team's toolchain to "base". Pods run as user 1000, and get their
# home from the volume claim, so install nothing under /home or /root.
FROM node:22-bookworm-slim AS base
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates curl git procps ripgrep && rm -rf /var/lib/apt/lists/*

FROM base AS codex
RUN npm install --global @openai/codex@0.177.4 && npm cache clean --force
USER 1000

FROM base AS claude
RUN npm install --global @anthropic-ai/claude-code@2.1.358 && npm cache clean --force
USER 1000

FROM base AS pi
RUN npm install --global @earendil-works/pi-coding-agent@1.11.0 && npm cache clean --force
USER 1000

FROM base AS opencode
RUN npm install --global opencode-ai@1.19.5 && npm cache clean --force
USER 1000

FROM base AS gemini
RUN npm install --global @google/gemini-cli@0.72.0 && npm cache clean --force
USER 1000
