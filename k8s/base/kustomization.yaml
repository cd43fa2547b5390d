# Three nodes. They need a Secret named holdfast: see docs/kubernetes.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - statefulset.yaml
  - services.yaml
  - disruption-budget.yaml
  - network-policy.yaml
configMapGenerator:
  - name: holdfast-settings
    literals:
      - HOLDFAST_LOG_FORMAT=json
      - HOLDFAST_REPLICATION_FACTOR=3
      # Together, these two must stay below terminationGracePeriodSeconds.
      - HOLDFAST_STOP_DELAY=5s
      - HOLDFAST_STOP_TIMEOUT=90s
