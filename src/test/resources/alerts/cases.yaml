rule_files: [rules.yaml]
tests:
  - name: A restart is quiet, and a node that stays away is not
    interval: 1m
    input_series:
      - series: up{job="holdfast", instance="a"}
        values: 1x60
      - series: up{job="holdfast", instance="b"}
        values: 1 0 0 1x10 0x30
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 3m
        exp_samples: []
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 25m
        exp_samples:
          - labels: '{alertname="HoldfastNodeDown"}'
            value: 1

  - name: Having no target at all is noticed
    interval: 1m
    input_series:
      - series: holdfast_ready{job="holdfast", instance="a"}
        values: 1x10
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 5m
        exp_samples:
          - labels: '{alertname="HoldfastNoNodeUp"}'
            value: 1

  - name: A dead job that every node reports is one alert
    interval: 1m
    input_series:
      - series: up{job="holdfast", instance="a"}
        values: 1x60
      - series: holdfast_jobs{job="holdfast", instance="a", kind="keep_around", state="dead"}
        values: 0x5 1x20
      - series: holdfast_jobs{job="holdfast", instance="b", kind="keep_around", state="dead"}
        values: 0x5 1x20
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 5m
        exp_samples: []
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 15m
        exp_samples:
          - labels: '{alertname="HoldfastJobsDead"}'
            value: 1

  - name: A circuit that goes between open and half-open stays one alert
    interval: 1m
    input_series:
      - series: up{job="holdfast", instance="a"}
        values: 1x60
      - series: holdfast_storage_circuit{job="holdfast", node="b", state="closed"}
        values: 1 0x20
      - series: holdfast_storage_circuit{job="holdfast", node="b", state="open"}
        values: 0 1 0 1 0 1 0 1 0
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 8m
        exp_samples:
          - labels: '{alertname="HoldfastCircuitOpen"}'
            value: 1

  - name: Contention for leases is no outage of Redis
    interval: 1m
    input_series:
      - series: up{job="holdfast", instance="a"}
        values: 1x60
      - series: holdfast_lease_attempts_total{job="holdfast", result="held"}
        values: 0+500x30
      - series: holdfast_lease_attempts_total{job="holdfast", result="unavailable"}
        values: 0x15 5+5x15
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 14m
        exp_samples: []
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 25m
        exp_samples:
          - labels: '{alertname="HoldfastRedisUnavailable"}'
            value: 1

  - name: Clients' own mistakes are no failures of Git
    interval: 1m
    input_series:
      - series: up{job="holdfast", instance="a"}
        values: 1x60
      - series: holdfast_git_requests_total{job="holdfast", outcome="repository_not_found"}
        values: 0+100x50
      - series: holdfast_git_requests_total{job="holdfast", outcome="timeout"}
        values: 0x20 20+20x30
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 19m
        exp_samples: []
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 45m
        exp_samples:
          - labels: '{alertname="HoldfastGitFailing"}'
            value: 1

  - name: A receiver's restart is quiet, and one that stays away fails, lags, and at last falls behind
    interval: 1m
    input_series:
      - series: up{job="holdfast", instance="a"}
        values: 1x60
      - series: holdfast_webhooks{job="holdfast", state="paused"}
        values: 1x60
      - series: holdfast_webhooks{job="holdfast", state="failing"}
        values: 1x4 0x4 1x29 0x20
      - series: holdfast_webhook_lag_seconds{job="holdfast"}
        values: 0+60x4 0x4 0+60x29 0x20
      - series: holdfast_webhooks{job="holdfast", state="behind"}
        values: 0x39 1x20
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples: []
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 35m
        exp_samples:
          - labels: '{alertname="HoldfastWebhookFailing"}'
            value: 1
          - labels: '{alertname="HoldfastWebhookLagging"}'
            value: 1
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 45m
        exp_samples:
          - labels: '{alertname="HoldfastWebhookBehind"}'
            value: 1
