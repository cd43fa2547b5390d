apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: holdfast-stores
spec:
  podSelector:
    matchExpressions:
      - key: app.kubernetes.io/name
        operator: In
        values: [holdfast-postgresql, holdfast-redis]
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - podSelector:
            matchLabels:
              app.kubernetes.io/name: holdfast
