# Starts a thread every night, and fails the Job if its turn fails. It assumes a Provider named codex.
#
# The Thread is named after the Job, so a pod that is retried attaches to it and runs nothing twice.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: nightly-agent
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: nightly-agent
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: bobbin-thread-editor}
subjects:
- {kind: ServiceAccount, name: nightly-agent}
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: nightly-upgrades
spec:
  schedule: "0 3 * * *"
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      backoffLimit: 2
      template:
        spec:
          serviceAccountName: nightly-agent
          restartPolicy: Never
          securityContext:
            runAsNonRoot: true
            runAsUser: 65532
            seccompProfile: {type: RuntimeDefault}
          containers:
          - name: run
            image: registry.example.com/bobbin/bobbin:0.1.0 # The manager's image has the CLI.
            command: [/kubectl-bobbin]
            args:
            - run
            - $(JOB)
            - Upgrade the dependencies that have a patch release, and run the tests.
            - --provider=codex
            - --mode=auto
            - --unattended
            - --git=https://git.example.com/shop.git
            - --push=agents/$(JOB)
            - --labels=cronjob=nightly-upgrades # kubectl delete threads -l cronjob=nightly-upgrades
            - --max-time=30m
            - --timeout=2h
            env:
            - name: JOB
              valueFrom:
                fieldRef: {fieldPath: "metadata.labels['batch.kubernetes.io/job-name']"}
            securityContext:
              allowPrivilegeEscalation: false
              readOnlyRootFilesystem: true
              capabilities: {drop: [ALL]}
