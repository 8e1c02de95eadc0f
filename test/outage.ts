const CUSTOMERS = ["Ada", "Bo", "Cy", "Dee", "Eli", "Fay", "Gus"];

/** A run that meets a database outage. Its arguments and the particulars of its error differ from every other's. */
export function outageRun(agent: string, index: number, tool = "query_db") {
  const call = [
    { type: "model_response", inputTokens: 10 },
    { type: "tool_call", tool, args: { customer: CUSTOMERS[index % 7], order: index } },
    {
      type: "tool_result",
      ok: false,
      output: `connect ECONNREFUSED 10.0.3.${index}:5432 (request ${7919 * index + 100_003})`,
    },
  ];
  const start = { type: "run_start", session: `s${index % 7}` };
  const events = [start, ...call, ...call, ...call, { type: "run_end", status: "error", error: "db down" }];
  return events.map((event) => ({ ...event, agent, run: `failed-${index}` }));
}

export function outage(agent: string, runs: number, from = 0, tool?: string) {
  return Array.from({ length: runs }, (_, index) => outageRun(agent, from + index, tool)).flat();
}

export function cleanRuns(agent: string, runs: number, from = 0) {
  return Array.from({ length: runs }, (_, index) =>
    [
      { type: "run_start" },
      { type: "tool_call", tool: "query_db", args: { order: from + index } },
      { type: "tool_result", output: `order ${from + index}` },
      { type: "run_end" },
    ].map((event) => ({ ...event, agent, run: `clean-${from + index}` })),
  ).flat();
}
