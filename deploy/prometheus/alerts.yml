# Every replica serves the same agent series, so each rule takes `max by` before it adds anything up.
groups:
  - name: telltale-progress
    rules:
      - alert: AgentTestFailureStreak
        # A streak that stopped moving belongs to an agent that has stopped.
        expr: |
          max by (agent) (telltale_agent_test_failure_streak) >= 3
          and max by (agent) (changes(telltale_agent_test_failure_streak[15m])) > 0
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.agent }} ran its tests {{ $value }} times in a row without fewer failures."

      - alert: AgentEditingWithoutGreen
        # Before the first green the time is 0, so a failing test stands in for it.
        # `for` outlasts the window of edits, so one edit after a night's rest is no alarm.
        expr: |
          (
            max by (agent) (telltale_agent_time_since_last_green_seconds) > 300
            or (
              max by (agent) (telltale_agent_test_failure_streak) > 0
              and max by (agent) (telltale_agent_ever_green) == 0
            )
          )
          and max by (agent) (increase(telltale_tool_calls_total{kind="write", status="ok"}[5m])) > 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.agent }} keeps editing, and no test, lint or type check passes."

      - alert: AgentToolErrorRate
        # The gauge looks at the last calls however few or old they are, so ask for some recent ones.
        expr: |
          max by (agent) (telltale_agent_tool_error_rate) > 0.3
          and sum by (agent) (max by (agent, tool, kind, status) (increase(telltale_tool_calls_total[15m]))) >= 10
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $value | humanizePercentage }} of the recent tool calls of {{ $labels.agent }} failed."

      - alert: AgentRepeatingToolCalls
        # "other" adds up all agents beyond the cap.
        expr: max by (agent, tool) (increase(telltale_agent_tool_repetition_total{agent!="other"}[10m])) >= 3
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.agent }} keeps repeating calls of {{ $labels.tool }}."

  - name: telltale-scores
    rules:
      - alert: AgentFailed
        expr: max by (agent) (telltale_agent_state{state="failed"}) == 1
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: "The supervised process {{ $labels.agent }} has failed."

      - alert: AgentCritical
        expr: |
          max by (agent) (telltale_agent_health_status{status="critical"}) == 1
          unless max by (agent) (telltale_agent_silenced) == 1
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: "The scorecard of {{ $labels.agent }} is critical."

      - alert: AgentDegraded
        # An incident keeps its agent degraded, for a day if it did harm, so one that someone is on is left out.
        expr: |
          max by (agent) (telltale_agent_health_status{status="degraded"}) == 1
          unless max by (agent) (telltale_agent_silenced) == 1
          unless (
            max by (agent) (telltale_agent_incidents{state="acknowledged"}) > 0
            and max by (agent) (telltale_agent_incidents{state="open"}) == 0
          )
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "The scorecard of {{ $labels.agent }} is degraded."

      - alert: AgentScoreLow
        # The composite can hide one bad score. A critical agent has an alert already.
        expr: |
          max by (agent, score) (telltale_agent_health_score{score!="composite"}) < 0.6
          unless on (agent) telltale_agent_health_status{status="critical"} == 1
          unless on (agent) telltale_agent_silenced == 1
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "The {{ $labels.score }} of {{ $labels.agent }} is {{ $value }}."

      - alert: AgentSuspended
        expr: |
          max by (agent) (telltale_agent_state{state="suspended"}) == 1
          unless on (agent) telltale_agent_steerable == 0
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.agent }} is paused and waits for someone to resume it."

      - alert: AgentPauseNotObeyed
        expr: |
          max by (agent) (telltale_agent_state{state="suspended"}) == 1
          and on (agent) telltale_agent_steerable == 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.agent }} is marked as paused, but has no guard that obeys a pause."

  - name: telltale-server
    rules:
      - alert: TelltaleDown
        expr: up{job="telltale"} == 0
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: "Telltale at {{ $labels.instance }} cannot be scraped."

      - alert: TelltaleStoreDown
        expr: telltale_server_store_up == 0
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: "Telltale at {{ $labels.instance }} cannot read its store, so the agents' alerts are blind."

      - alert: TelltaleRefusingRequests
        expr: sum by (reason) (increase(telltale_server_refusals_total[5m])) > 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "Telltale keeps refusing requests ({{ $labels.reason }})."

      - alert: TelltaleRejectingEvents
        expr: |
          sum(rate(telltale_server_events_total{outcome="rejected"}[5m]))
          / sum(rate(telltale_server_events_total[5m])) > 0.05
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "Telltale rejects {{ $value | humanizePercentage }} of events. Its answers to the senders say why."

      - alert: TelltaleDeliveryBacklog
        expr: max(telltale_server_deliveries{status="pending"}) > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "{{ $value }} notifications wait to be delivered."

      - alert: TelltaleDeliveriesGivenUp
        expr: |
          max(
            telltale_server_deliveries{status="dead"}
            - min_over_time(telltale_server_deliveries{status="dead"}[1h])
          ) > 0
        labels:
          severity: critical
        annotations:
          summary: "{{ $value }} notifications were given up in the last hour."

      - alert: TelltaleAgentsOmitted
        expr: max(telltale_agents_omitted) > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "{{ $value }} agents have no gauges and so no alerts. Raise metrics.maxAgents."
