# For clients: the API, Git and the console, on the nodes that are ready.
apiVersion: v1
kind: Service
metadata:
  name: holdfast
  labels:
    app.kubernetes.io/name: holdfast
spec:
  selector:
    app.kubernetes.io/name: holdfast
  ports:
    - name: http
      port: 8080
      targetPort: http
---
# Names each node, ready or not. Prometheus finds them here.
apiVersion: v1
kind: Service
metadata:
  name: holdfast-peers
  labels:
    app.kubernetes.io/name: holdfast
    app.kubernetes.io/component: peers
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector:
    app.kubernetes.io/name: holdfast
  ports:
    - name: http
      port: 8080
      targetPort: http
    - name: management
      port: 9000
      targetPort: management
