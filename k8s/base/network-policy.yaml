apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: holdfast
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: holdfast
  policyTypes: [Ingress, Egress]
  ingress:
    # Peers, and clients in this namespace or in one that is labelled for it.
    - from:
        - podSelector: {}
        - namespaceSelector:
            matchLabels:
              holdfast.dev/client: "true"
      ports:
        - port: http
    # Health and metrics need no token.
    - from:
        - namespaceSelector:
            matchLabels:
              holdfast.dev/monitoring: "true"
      ports:
        - port: management
  egress:
    - to:
        - podSelector:
            matchLabels:
              app.kubernetes.io/name: holdfast
      ports:
        - port: http
    # DNS, PostgreSQL, Redis, Redis over TLS, Sentinel and an OTLP collector, wherever they are.
    - ports:
        - port: 53
          protocol: UDP
        - port: 53
        - port: 5432
        - port: 6379
        - port: 6380
        - port: 26379
        - port: 4318
