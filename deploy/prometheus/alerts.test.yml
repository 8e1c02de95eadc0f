# promtool test rules deploy/prometheus/alerts.test.yml
# Each case lists all that fires, so a series that it does not list is a near miss.
rule_files:
  - alerts.yml

tests:
  - name: a climbing streak fires once for two replicas, and ends when it stops moving
    interval: 1m
    input_series:
      - series: telltale_agent_test_failure_streak{agent="climbing", instance="a"}
        values: 0 1 2 3 4x30
      - series: telltale_agent_test_failure_streak{agent="climbing", instance="b"}
        values: 0 1 2 3 4x30
      - series: telltale_agent_test_failure_streak{agent="two-then-fixed"}
        values: 0 1 2 2 0x30
      - series: telltale_agent_test_failure_streak{agent="left-long-ago"}
        values: 7x34
    alert_rule_test:
      - alertname: AgentTestFailureStreak
        eval_time: 2m
        exp_alerts: []
      - alertname: AgentTestFailureStreak
        eval_time: 3m
        exp_alerts:
          - exp_labels: { agent: climbing, severity: warning }
            exp_annotations:
              summary: "climbing ran its tests 3 times in a row without fewer failures."
      - alertname: AgentTestFailureStreak
        eval_time: 25m
        exp_alerts: []

  - name: edits without green fire, but not reading, one edit after a rest, or a green in between
    interval: 1m
    input_series:
      - series: telltale_agent_time_since_last_green_seconds{agent="editing"}
        values: 0+60x20
      - series: telltale_tool_calls_total{agent="editing", tool="edit", kind="write", status="ok"}
        values: 0+1x20
      - series: telltale_agent_time_since_last_green_seconds{agent="reading"}
        values: 0+60x20
      - series: telltale_tool_calls_total{agent="reading", tool="grep", kind="read", status="ok"}
        values: 0+1x20
      - series: telltale_tool_calls_total{agent="reading", tool="edit", kind="write", status="ok"}
        values: 4x20
      - series: telltale_agent_time_since_last_green_seconds{agent="rested"}
        values: 40000+60x20
      - series: telltale_tool_calls_total{agent="rested", tool="edit", kind="write", status="ok"}
        values: 4x5 5x14
      - series: telltale_agent_time_since_last_green_seconds{agent="green-in-between"}
        values: 0+60x13 0+60x6
      - series: telltale_tool_calls_total{agent="green-in-between", tool="edit", kind="write", status="ok"}
        values: 0+1x20
    alert_rule_test:
      - alertname: AgentEditingWithoutGreen
        eval_time: 15m
        exp_alerts: []
      - alertname: AgentEditingWithoutGreen
        eval_time: 16m
        exp_alerts:
          - exp_labels: { agent: editing, severity: warning }
            exp_annotations:
              summary: "editing keeps editing, and no test, lint or type check passes."

  - name: an agent that was never green fires only if its tests fail
    interval: 1m
    input_series:
      - series: telltale_agent_ever_green{agent="never-green"}
        values: 0x15
      - series: telltale_agent_test_failure_streak{agent="never-green"}
        values: 1x15
      - series: telltale_tool_calls_total{agent="never-green", tool="edit", kind="write", status="ok"}
        values: 0+1x15
      - series: telltale_agent_ever_green{agent="has-no-tests"}
        values: 0x15
      - series: telltale_agent_test_failure_streak{agent="has-no-tests"}
        values: 0x15
      - series: telltale_tool_calls_total{agent="has-no-tests", tool="edit", kind="write", status="ok"}
        values: 0+1x15
      - series: telltale_agent_ever_green{agent="lint-passes"}
        values: 1x15
      - series: telltale_agent_test_failure_streak{agent="lint-passes"}
        values: 1x15
      - series: telltale_tool_calls_total{agent="lint-passes", tool="edit", kind="write", status="ok"}
        values: 0+1x15
    alert_rule_test:
      - alertname: AgentEditingWithoutGreen
        eval_time: 10m
        exp_alerts: []
      - alertname: AgentEditingWithoutGreen
        eval_time: 11m
        exp_alerts:
          - exp_labels: { agent: never-green, severity: warning }
            exp_annotations:
              summary: "never-green keeps editing, and no test, lint or type check passes."

  - name: an error rate above 0.3 fires, but not at 0.3, for a moment, or on few calls seen by two replicas
    interval: 1m
    input_series:
      - series: telltale_agent_tool_error_rate{agent="failing"}
        values: 0.31x20
      - series: telltale_tool_calls_total{agent="failing", tool="edit", kind="write", status="error"}
        values: 0+5x20
      - series: telltale_agent_tool_error_rate{agent="at-the-limit"}
        values: 0.3x20
      - series: telltale_tool_calls_total{agent="at-the-limit", tool="edit", kind="write", status="ok"}
        values: 0+5x20
      - series: telltale_agent_tool_error_rate{agent="brief"}
        values: 0x16 0.5x3
      - series: telltale_tool_calls_total{agent="brief", tool="edit", kind="write", status="ok"}
        values: 0+5x20
      - series: telltale_agent_tool_error_rate{agent="few-calls"}
        values: 1x20
      - series: telltale_tool_calls_total{agent="few-calls", tool="edit", kind="write", status="error", instance="a"}
        values: 0x9 7x10
      - series: telltale_tool_calls_total{agent="few-calls", tool="edit", kind="write", status="error", instance="b"}
        values: 0x9 7x10
    alert_rule_test:
      - alertname: AgentToolErrorRate
        eval_time: 20m
        exp_alerts:
          - exp_labels: { agent: failing, severity: warning }
            exp_annotations:
              summary: "31% of the recent tool calls of failing failed."

  - name: three bursts in ten minutes fire, but not two, slow ones, or the sum beyond the cap
    interval: 1m
    input_series:
      - series: telltale_agent_tool_repetition_total{agent="fast", tool="grep"}
        values: 0x25 1 2 3x2
      - series: telltale_agent_tool_repetition_total{agent="twice", tool="grep"}
        values: 0x25 1 2x3
      - series: telltale_agent_tool_repetition_total{agent="slow", tool="grep"}
        values: 0x7 1x7 2x7 3x6
      - series: telltale_agent_tool_repetition_total{agent="other", tool="grep"}
        values: 0+1x30
    alert_rule_test:
      - alertname: AgentRepeatingToolCalls
        eval_time: 27m
        exp_alerts: []
      - alertname: AgentRepeatingToolCalls
        eval_time: 30m
        exp_alerts:
          - exp_labels: { agent: fast, tool: grep, severity: warning }
            exp_annotations:
              summary: "fast keeps repeating calls of grep."

  - name: a failed process fires, but not one that was restarted
    interval: 1m
    input_series:
      - series: telltale_agent_state{agent="down", state="failed"}
        values: 1x5
      - series: telltale_agent_state{agent="restarted", state="failed"}
        values: 1 1 0x3
    alert_rule_test:
      - alertname: AgentFailed
        eval_time: 1m
        exp_alerts: []
      - alertname: AgentFailed
        eval_time: 2m
        exp_alerts:
          - exp_labels: { agent: down, severity: critical }
            exp_annotations:
              summary: "The supervised process down has failed."

  - name: a status fires once it lasts
    interval: 1m
    input_series:
      - series: telltale_agent_health_status{agent="sick", status="critical"}
        values: 1x15
      - series: telltale_agent_health_status{agent="sick", status="degraded"}
        values: 0x15
      - series: telltale_agent_health_status{agent="weak", status="critical"}
        values: 1 0x14
      - series: telltale_agent_health_status{agent="weak", status="degraded"}
        values: 0 1x15
      - series: telltale_agent_health_status{agent="recovered", status="degraded"}
        values: 1x13 0x2
    alert_rule_test:
      - alertname: AgentCritical
        eval_time: 1m
        exp_alerts: []
      - alertname: AgentCritical
        eval_time: 2m
        exp_alerts:
          - exp_labels: { agent: sick, severity: critical }
            exp_annotations:
              summary: "The scorecard of sick is critical."
      - alertname: AgentDegraded
        eval_time: 15m
        exp_alerts: []
      - alertname: AgentDegraded
        eval_time: 16m
        exp_alerts:
          - exp_labels: { agent: weak, severity: warning }
            exp_annotations:
              summary: "The scorecard of weak is degraded."

  - name: a status that people have dealt with does not fire, and a critical one fires alone
    interval: 1m
    input_series:
      - series: telltale_agent_health_status{agent="silenced", status="critical"}
        values: 1x16
      - series: telltale_agent_silenced{agent="silenced"}
        values: 1x16
      - series: telltale_agent_health_status{agent="quiet", status="degraded"}
        values: 1x16
      - series: telltale_agent_health_score{agent="quiet", score="efficiency"}
        values: 0.5x16
      - series: telltale_agent_silenced{agent="quiet"}
        values: 1x16
      - series: telltale_agent_health_status{agent="handled", status="degraded"}
        values: 1x16
      - series: telltale_agent_incidents{agent="handled", state="acknowledged"}
        values: 1x16
      - series: telltale_agent_incidents{agent="handled", state="open"}
        values: 0x16
      - series: telltale_agent_health_status{agent="half", status="degraded"}
        values: 1x16
      - series: telltale_agent_incidents{agent="half", state="acknowledged"}
        values: 1x16
      - series: telltale_agent_incidents{agent="half", state="open"}
        values: 1x16
      - series: telltale_agent_silenced{agent="half"}
        values: 0x16
      - series: telltale_agent_health_status{agent="sick", status="critical"}
        values: 1x16
      - series: telltale_agent_health_score{agent="sick", score="reliability"}
        values: 0.4x16
    alert_rule_test:
      - alertname: AgentCritical
        eval_time: 16m
        exp_alerts:
          - exp_labels: { agent: sick, severity: critical }
            exp_annotations:
              summary: "The scorecard of sick is critical."
      - alertname: AgentDegraded
        eval_time: 16m
        exp_alerts:
          - exp_labels: { agent: half, severity: warning }
            exp_annotations:
              summary: "The scorecard of half is degraded."
      - alertname: AgentScoreLow
        eval_time: 16m
        exp_alerts: []

  - name: one score below 0.6 fires, but not one at 0.6 or the composite
    interval: 1m
    input_series:
      - series: telltale_agent_health_score{agent="crashing", score="reliability"}
        values: 0.508x15
      - series: telltale_agent_health_score{agent="crashing", score="efficiency"}
        values: 0.6x15
      - series: telltale_agent_health_score{agent="crashing", score="composite"}
        values: 0.59x15
    alert_rule_test:
      - alertname: AgentScoreLow
        eval_time: 14m
        exp_alerts: []
      - alertname: AgentScoreLow
        eval_time: 15m
        exp_alerts:
          - exp_labels: { agent: crashing, score: reliability, severity: warning }
            exp_annotations:
              summary: "The reliability of crashing is 0.508."

  - name: a pause fires after half an hour
    interval: 1m
    input_series:
      - series: telltale_agent_state{agent="forgotten", state="suspended"}
        values: 1x30
      - series: telltale_agent_state{agent="resumed", state="suspended"}
        values: 1x28 0 0
      - series: telltale_agent_state{agent="working", state="running"}
        values: 1x30
      - series: telltale_agent_state{agent="traced", state="suspended"}
        values: 1x30
      - series: telltale_agent_steerable{agent="traced"}
        values: 0x30
      - series: telltale_agent_steerable{agent="forgotten"}
        values: 1x30
    alert_rule_test:
      - alertname: AgentPauseNotObeyed
        eval_time: 4m
        exp_alerts: []
      - alertname: AgentPauseNotObeyed
        eval_time: 5m
        exp_alerts:
          - exp_labels: { agent: traced, severity: warning }
            exp_annotations:
              summary: "traced is marked as paused, but has no guard that obeys a pause."
      - alertname: AgentSuspended
        eval_time: 29m
        exp_alerts: []
      - alertname: AgentSuspended
        eval_time: 30m
        exp_alerts:
          - exp_labels: { agent: forgotten, severity: warning }
            exp_annotations:
              summary: "forgotten is paused and waits for someone to resume it."

  - name: a replica or its store that stays down fires, but not a restart or another job
    interval: 1m
    input_series:
      - series: up{job="telltale", instance="a"}
        values: 1 0 0 0
      - series: up{job="telltale", instance="b"}
        values: 1 1 0 0
      - series: up{job="node", instance="c"}
        values: 0x3
      - series: telltale_server_store_up{instance="d"}
        values: 1 0 0 0
      - series: telltale_server_store_up{instance="e"}
        values: 0 0 1 0
    alert_rule_test:
      - alertname: TelltaleDown
        eval_time: 3m
        exp_alerts:
          - exp_labels: { job: telltale, instance: a, severity: critical }
            exp_annotations:
              summary: "Telltale at a cannot be scraped."
      - alertname: TelltaleStoreDown
        eval_time: 3m
        exp_alerts:
          - exp_labels: { instance: d, severity: critical }
            exp_annotations:
              summary: "Telltale at d cannot read its store, so the agents' alerts are blind."

  - name: refusals that go on fire, but not one burst
    interval: 1m
    input_series:
      - series: telltale_server_refusals_total{reason="overloaded"}
        values: 0+2x15
      - series: telltale_server_refusals_total{reason="invalid"}
        values: 0x9 500x5
    alert_rule_test:
      - alertname: TelltaleRefusingRequests
        eval_time: 15m
        exp_alerts:
          - exp_labels: { reason: overloaded, severity: warning }
            exp_annotations:
              summary: "Telltale keeps refusing requests (overloaded)."

  - name: a tenth of events rejected fires, but not 4 in 100
    interval: 1m
    input_series:
      - series: telltale_server_events_total{outcome="accepted"}
        values: 0+96x20 2010+90x19
      - series: telltale_server_events_total{outcome="rejected"}
        values: 0+4x20 90+10x19
    alert_rule_test:
      - alertname: TelltaleRejectingEvents
        eval_time: 20m
        exp_alerts: []
      - alertname: TelltaleRejectingEvents
        eval_time: 40m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: "Telltale rejects 10% of events. Its answers to the senders say why."

  - name: a backlog that never empties fires, counted once for two replicas
    interval: 1m
    input_series:
      - series: telltale_server_deliveries{status="pending", instance="a"}
        values: 9x13 0 4x15
      - series: telltale_server_deliveries{status="pending", instance="b"}
        values: 9x13 0 4x15
    alert_rule_test:
      - alertname: TelltaleDeliveryBacklog
        eval_time: 29m
        exp_alerts: []
      - alertname: TelltaleDeliveryBacklog
        eval_time: 30m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: "4 notifications wait to be delivered."

  - name: new dead letters fire for an hour, and old ones do not
    interval: 1m
    input_series:
      - series: telltale_server_deliveries{status="dead", instance="a"}
        values: 5x9 7x70
    alert_rule_test:
      - alertname: TelltaleDeliveriesGivenUp
        eval_time: 9m
        exp_alerts: []
      - alertname: TelltaleDeliveriesGivenUp
        eval_time: 10m
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations:
              summary: "2 notifications were given up in the last hour."
      - alertname: TelltaleDeliveriesGivenUp
        eval_time: 75m
        exp_alerts: []

  - name: agents beyond the cap fire, and a full house does not
    interval: 1m
    input_series:
      - series: telltale_agents_omitted
        values: 0x19 12x15
    alert_rule_test:
      - alertname: TelltaleAgentsOmitted
        eval_time: 19m
        exp_alerts: []
      - alertname: TelltaleAgentsOmitted
        eval_time: 35m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: "12 agents have no gauges and so no alerts. Raise metrics.maxAgents."
