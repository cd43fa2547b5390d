# Holdfast on a managed PostgreSQL and Redis, both over verified TLS, and watched by the Prometheus Operator.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: holdfast
resources:
  - ../../base
  - ../../monitoring
  - namespace.yaml
patches:
  - path: nodes.yaml
