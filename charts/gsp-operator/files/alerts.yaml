groups:
  - name: gsp-operator
    rules:
      - alert: GspOperatorHasNoLeader
        expr: absent(gsp_leader == 1)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No replica of the GSP operator leads. Sites keep running, but none is made, changed or repaired.
      - alert: GspOperatorIsBehind
        expr: gsp_queue_depth > 100
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Over 100 objects of kind {{ $labels.kind }} have waited for the GSP operator for 15 minutes on end.
      - alert: GspOperatorPanics
        expr: gsp_passes_total{outcome="panic"} unless gsp_passes_total == gsp_passes_total offset 15m
        labels: {severity: warning}
        annotations:
          summary: A pass of the GSP operator panicked. That is a bug; its log says where.
      - alert: GspApiRequestsFail
        expr: sum(rate(gsp_api_requests_total{code=~"none|401|429|5xx"}[5m])) / sum(rate(gsp_api_requests_total[5m])) > 0.1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Over a tenth of the GSP operator's requests to the API server fail.
      - alert: GspOperatorLacksRights
        expr: sum(rate(gsp_api_requests_total{method="GET",code="403"}[5m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The GSP operator may not read a kind that it needs. Its log names the kind.
      - alert: GspOutsideServiceFails
        expr: >-
          sum by (source) (rate(gsp_outside_requests_total{code=~"none|429|5xx",source!~"mail|webhook"}[5m]))
          / sum by (source) (rate(gsp_outside_requests_total[5m])) > 0.5
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Most requests to the {{ $labels.source }} service fail, so Sites that need it cannot start.
      - alert: GspTemplateNeedsAttention
        expr: max by (state) (gsp_templates{state=~"NotReady|RolloutHalted"}) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: A GspTemplate is {{ $labels.state }}. Its Ready condition says why.
      - alert: GspRolloutIsSlow
        expr: max(gsp_templates{state="RollingOut"}) > 0
        for: 2h
        labels: {severity: warning}
        annotations:
          summary: A rollout has waited for a Site for two hours on end. The GspTemplate's status.rollout names it.
      - alert: GspNoticesFail
        expr: >-
          sum by (source) (rate(gsp_outside_requests_total{code!="2xx",source=~"mail|webhook"}[15m]))
          / sum by (source) (rate(gsp_outside_requests_total[15m])) > 0.5
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Most notices by {{ $labels.source }} are not delivered. The GspPlatform's status says why.
      - alert: GspReservationAtRisk
        expr: max(gsp_reservations{state="NotReady"}) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: A GspReservation cannot be kept. Its Ready condition names what is in its way.
      - alert: GspGpusIdleWhileSitesWait
        expr: >-
          max by (pool) (gsp_pool_gpus{state="idle"}) > max by (pool) (gsp_pool_gpus{state="capacity"}) / 4
          and max by (pool) (gsp_pool_gpus{state="waiting"}) > 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: Over a quarter of the pool {{ $labels.pool }} is held and idle while Sites wait. The portal's overview says whose.
