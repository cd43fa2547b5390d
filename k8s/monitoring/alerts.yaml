apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: holdfast
spec:
  groups:
    # Every node reports the gauges that describe the whole installation, hence max and not sum.
    - name: holdfast
      rules:
        - alert: HoldfastNodeDown
          expr: up{job="holdfast"} == 0
          for: 5m
          labels:
            severity: warning
          annotations:
            summary: "{{ $labels.instance }} does not answer."
            runbook: docs/monitoring.md#holdfastnodedown
        - alert: HoldfastNoNodeUp
          expr: absent(up{job="holdfast"} == 1)
          for: 2m
          labels:
            severity: critical
          annotations:
            summary: No node answers.
            runbook: docs/monitoring.md#holdfastnonodeup
        - alert: HoldfastNodeUnready
          expr: holdfast_ready{job="holdfast"} == 0
          for: 3m
          labels:
            severity: critical
          annotations:
            summary: "{{ $labels.instance }} runs, but is not ready."
            runbook: docs/monitoring.md#holdfastnodeunready
        - alert: HoldfastPinsWaiting
          expr: max(holdfast_keep_around_oldest_pending_seconds{job="holdfast"}) > 600
          for: 5m
          labels:
            severity: warning
          annotations:
            summary: A pin has waited for more than ten minutes.
            runbook: docs/monitoring.md#holdfastpinswaiting
        - alert: HoldfastJobsDead
          expr: max by (kind) (holdfast_jobs{job="holdfast", state="dead"}) > 0
          for: 5m
          labels:
            severity: warning
          annotations:
            summary: Jobs of the kind {{ $labels.kind }} have given up.
            runbook: docs/monitoring.md#holdfastjobsdead
        - alert: HoldfastRedisUnavailable
          expr: sum(rate(holdfast_lease_attempts_total{job="holdfast", result="unavailable"}[2m])) > 0
          for: 3m
          labels:
            severity: critical
          annotations:
            summary: Writes cannot get their leases from Redis.
            runbook: docs/monitoring.md#holdfastredisunavailable
        - alert: HoldfastCircuitOpen
          expr: max by (node) (1 - holdfast_storage_circuit{job="holdfast", state="closed"}) > 0
          for: 5m
          labels:
            severity: warning
          annotations:
            summary: Calls to the node {{ $labels.node }} are held back.
            runbook: docs/monitoring.md#holdfastcircuitopen
        - alert: HoldfastRepositoriesUnavailable
          expr: max(holdfast_repositories_unavailable{job="holdfast"}) > 0
          for: 2m
          labels:
            severity: critical
          annotations:
            summary: Repositories have no current replica on a healthy node.
            runbook: docs/monitoring.md#holdfastrepositoriesunavailable
        - alert: HoldfastReplicasShort
          expr: max(holdfast_repositories_short_of_replicas{job="holdfast"}) > 0
          for: 30m
          labels:
            severity: warning
          annotations:
            summary: Repositories have fewer current replicas than their factor.
            runbook: docs/monitoring.md#holdfastreplicasshort
        - alert: HoldfastReplicasDamaged
          expr: max by (state) (holdfast_replicas{job="holdfast", state=~"missing|corrupt|ahead"}) > 0
          for: 15m
          labels:
            severity: warning
          annotations:
            summary: Replicas are {{ $labels.state }}, and have not been repaired.
            runbook: docs/monitoring.md#holdfastreplicasdamaged
        - alert: HoldfastDiskFilling
          expr: holdfast_disk_free_bytes{job="holdfast"} / holdfast_disk_size_bytes{job="holdfast"} < 0.15
          for: 10m
          labels:
            severity: warning
          annotations:
            summary: The disk of {{ $labels.instance }} is more than 85% full.
            runbook: docs/monitoring.md#holdfastdiskfilling
        - alert: HoldfastGitFailing
          expr: |-
            sum(rate(holdfast_git_requests_total{job="holdfast", outcome=~"internal|corrupt|unavailable|timeout|circuit_open|resource_exhausted"}[5m]))
              / sum(rate(holdfast_git_requests_total{job="holdfast"}[5m])) > 0.05
          for: 10m
          labels:
            severity: critical
          annotations:
            summary: More than 5% of Git requests fail on the server.
            runbook: docs/monitoring.md#holdfastgitfailing
        - alert: HoldfastMigrationFailed
          expr: max(holdfast_migration_states{job="holdfast", state="failed"}) > 0
          for: 5m
          labels:
            severity: warning
          annotations:
            summary: A background migration has failed.
            runbook: docs/monitoring.md#holdfastmigrationfailed
        - alert: HoldfastWebhookFailing
          expr: max(holdfast_webhooks{job="holdfast", state="failing"}) > 0
          for: 15m
          labels:
            severity: warning
          annotations:
            summary: A webhook's deliveries keep failing.
            runbook: docs/monitoring.md#holdfastwebhookfailing
        - alert: HoldfastWebhookLagging
          expr: max(holdfast_webhook_lag_seconds{job="holdfast"}) > 900
          for: 5m
          labels:
            severity: warning
          annotations:
            summary: An event has waited more than 15 minutes for a webhook.
            runbook: docs/monitoring.md#holdfastwebhooklagging
        - alert: HoldfastWebhookBehind
          expr: max(holdfast_webhooks{job="holdfast", state="behind"}) > 0
          for: 2m
          labels:
            severity: critical
          annotations:
            summary: A webhook has missed events, and has stopped.
            runbook: docs/monitoring.md#holdfastwebhookbehind
