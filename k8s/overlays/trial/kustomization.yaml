# Holdfast with a PostgreSQL and a Redis of its own. That PostgreSQL has no standby and no backup.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: holdfast
resources:
  - ../../base
  - namespace.yaml
  - postgresql.yaml
  - redis.yaml
  - network-policy.yaml
patches:
  - path: nodes.yaml
  - target:
      kind: StatefulSet
      name: holdfast
    patch: |-
      - op: replace
        path: /spec/volumeClaimTemplates/0/spec/resources/requests/storage
        value: 5Gi
