apiVersion: v1
kind: Service
metadata:
  name: holdfast-redis
spec:
  selector:
    app.kubernetes.io/name: holdfast-redis
  ports:
    - name: redis
      port: 6379
      targetPort: redis
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: holdfast-redis
spec:
  # Two servers at once would each grant the same lease.
  strategy:
    type: Recreate
  selector:
    matchLabels:
      app.kubernetes.io/name: holdfast-redis
  template:
    metadata:
      labels:
        app.kubernetes.io/name: holdfast-redis
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 999
        runAsGroup: 999
        fsGroup: 999
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: redis
          image: redis:7.2
          ports:
            - name: redis
              containerPort: 6379
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          # It holds only leases of a few seconds, so it saves nothing.
          args: [--save, "", --requirepass, $(REDIS_PASSWORD)]
          env:
            - name: REDIS_PASSWORD
              valueFrom:
                secretKeyRef:
                  name: holdfast
                  key: redis-password
          readinessProbe:
            tcpSocket:
              port: redis
            periodSeconds: 5
          resources:
            requests:
              cpu: 50m
              memory: 32Mi
            limits:
              cpu: "1"
              memory: 128Mi
