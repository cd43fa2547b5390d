apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: holdfast
spec:
  template:
    spec:
      containers:
        - name: holdfast
          env:
            - name: POSTGRESQL_PASSWORD
              valueFrom:
                secretKeyRef:
                  name: holdfast
                  key: postgresql-password
            - name: REDIS_PASSWORD
              valueFrom:
                secretKeyRef:
                  name: holdfast
                  key: redis-password
            - name: HOLDFAST_DATABASE_URL
              valueFrom: null
              value: postgresql://holdfast:$(POSTGRESQL_PASSWORD)@holdfast-postgresql:5432/holdfast?sslmode=disable
            - name: HOLDFAST_REDIS_URL
              valueFrom: null
              value: redis://:$(REDIS_PASSWORD)@holdfast-redis:6379
          resources:
            requests:
              cpu: 100m
              memory: 512Mi
