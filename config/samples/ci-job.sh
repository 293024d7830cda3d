#!/bin/sh
# A CI step that has an agent review a commit, and saves its answer as review.md. It needs kubectl,
# kubectl-bobbin, and a kubeconfig whose user has the role bobbin-thread-editor.
#
#   ci-job.sh REPOSITORY_URL COMMIT
set -eu

repository=$1
commit=$2
# A step that was cut off and is run again attaches to the same Thread, and pays for no second review.
thread=review-$(printf %.12s "$commit")

kubectl bobbin run "$thread" "Review the latest commit. List its faults, worst first." \
  --provider "${PROVIDER:-codex}" --git "$repository" --ref "$commit" \
  --unattended --max-time 15m --timeout 30m --output json >result.json

kubectl bobbin export "$thread" --collapse >review.md

# This frees the workspace. The timeline stays readable for the retention period.
kubectl delete thread "$thread" --wait=false
