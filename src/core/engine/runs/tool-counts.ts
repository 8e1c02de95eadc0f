/** How often a run has called a tool. */
export interface ToolCount {
  tool: string;
  calls: number;
  failedCalls: number;
}

const MAX_TOOLS = 50;

/** Counts a call or a failure. Tools beyond a run's first fifty are left out, so that its state stays small. */
export function countTool(run: { tools?: ToolCount[] }, tool: string, what: "calls" | "failedCalls"): void {
  run.tools ??= [];
  const known = run.tools.find((each) => each.tool === tool);
  if (known) known[what]++;
  else if (run.tools.length < MAX_TOOLS) run.tools.push({ tool, calls: 0, failedCalls: 0, [what]: 1 });
}
