// Plain records for tests of the store. Each takes the fields that a test cares about.
export const agentRecord = (name, fields = {}) => ({
  name,
  revision: "r1",
  createdAt: 1,
  updatedAt: 2,
  dueAt: 100,
  overrides: {},
  reading: { agent: name, state: "running" },
  overview: { trend: [], anomalies: [] },
  tail: { snapshot: "r1", snapshotChars: 0, entries: 0, chars: 0, ticks: [] },
  notes: {},
  ...fields,
});

export const snapshot = (agent, state = {}) => ({ version: 1, agent, checksum: "c", state });

export const entry = (fields = {}) => ({
  agent: "a",
  kind: "event",
  type: "tool_call",
  time: 10,
  receivedAt: 10,
  data: {},
  ...fields,
});

export const runRow = (run, fields = {}) => ({
  agent: "a",
  run,
  status: "ok",
  verdict: "allow",
  steps: 1,
  startedAt: 10,
  receivedAt: 10,
  imported: false,
  coverage: {},
  ...fields,
});

export const finding = (id, { at, ...fields } = {}) => ({
  id,
  type: "loop",
  severity: "high",
  description: "It loops.",
  evidence: {},
  agent: "a",
  steps: [1],
  count: 1,
  subject: "s",
  ...(at !== undefined && { time: new Date(at).toISOString() }),
  ...fields,
});

export const notice = (id, fields = {}) => ({
  id,
  type: "health.anomaly",
  agent: "a",
  createdAt: 10,
  data: {},
  ...fields,
});

export const delivery = (id, noticeId, fields = {}) => ({
  id,
  noticeId,
  destination: "hook",
  status: "pending",
  attempts: 0,
  dueAt: 10,
  updatedAt: 10,
  ...fields,
});

export const scorePoint = (time, fields = {}) => ({
  agent: "a",
  time,
  reliability: 1,
  efficiency: 0.5,
  memoryHygiene: 0.25,
  composite: 0.7,
  ...fields,
});

export const heldSpan = (traceId, spanId, fields = {}) => ({ traceId, spanId, receivedAt: 10, span: {}, ...fields });

export const saveAgent = (store, name, fields = {}) =>
  store.transaction((tx) => tx.saveAgent(agentRecord(name, fields), snapshot(name)));

export const times = (length, make) => Array.from({ length }, (_, index) => make(index));

export const incidentRow = (id, { at = 10, receivedAt = 10, ...fields } = {}) => ({
  incident: { id, agent: "a", state: "open", lastSeen: new Date(at).toISOString(), ...fields },
  receivedAt,
});

export const label = (run, fields = {}) => ({ agent: "a", run, outcome: "success", incident: "i", ...fields });

export const silenceRow = (id, keptUntil = 100, fields = {}) => ({ silence: { id }, keptUntil, ...fields });
