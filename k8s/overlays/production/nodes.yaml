# The Secret says where the stores are and how to sign in. TLS is added here, so that it cannot be left out.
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
            - name: DATABASE_URL
              valueFrom:
                secretKeyRef:
                  name: holdfast
                  key: database-url
            - name: REDIS_ADDRESS
              valueFrom:
                secretKeyRef:
                  name: holdfast
                  key: redis-address
            - name: HOLDFAST_DATABASE_URL
              valueFrom: null
              value: $(DATABASE_URL)?sslmode=verify-full&sslrootcert=/etc/holdfast/ca/postgresql.pem
            - name: HOLDFAST_REDIS_URL
              valueFrom: null
              # For Sentinel: rediss-sentinel://$(REDIS_ADDRESS)?master=<name>&cacert=/etc/holdfast/ca/redis.pem
              value: rediss://$(REDIS_ADDRESS)?cacert=/etc/holdfast/ca/redis.pem
          resources:
            requests:
              cpu: "2"
              memory: 2Gi
            limits:
              memory: 2Gi
          volumeMounts:
            - name: ca
              mountPath: /etc/holdfast/ca
              readOnly: true
      volumes:
        - name: ca
          configMap:
            name: holdfast-ca
            items:
              - key: postgresql.pem
                path: postgresql.pem
              - key: redis.pem
                path: redis.pem
