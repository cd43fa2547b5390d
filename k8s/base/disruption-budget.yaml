# A repository with three replicas takes writes while two are up.
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: holdfast
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: holdfast
