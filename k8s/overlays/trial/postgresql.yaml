apiVersion: v1
kind: Service
metadata:
  name: holdfast-postgresql
spec:
  selector:
    app.kubernetes.io/name: holdfast-postgresql
  ports:
    - name: postgresql
      port: 5432
      targetPort: postgresql
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: holdfast-postgresql
spec:
  serviceName: holdfast-postgresql
  selector:
    matchLabels:
      app.kubernetes.io/name: holdfast-postgresql
  template:
    metadata:
      labels:
        app.kubernetes.io/name: holdfast-postgresql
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
        - name: postgresql
          image: postgres:17
          ports:
            - name: postgresql
              containerPort: 5432
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          env:
            - name: POSTGRES_USER
              value: holdfast
            - name: PGDATA
              value: /var/lib/postgresql/data/cluster
            - name: POSTGRES_PASSWORD
              valueFrom:
                secretKeyRef:
                  name: holdfast
                  key: postgresql-password
          readinessProbe:
            exec:
              command: [pg_isready, --host=127.0.0.1, --username=holdfast]
            periodSeconds: 5
          resources:
            requests:
              cpu: 100m
              memory: 256Mi
            limits:
              cpu: "2"
              memory: 1Gi
          volumeMounts:
            - name: data
              mountPath: /var/lib/postgresql/data
            - name: run
              mountPath: /var/run/postgresql
            - name: tmp
              mountPath: /tmp
      volumes:
        - name: run
          emptyDir: {}
        - name: tmp
          emptyDir: {}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests:
            storage: 5Gi
