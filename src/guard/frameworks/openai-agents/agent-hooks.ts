// Agents and tools are hooked in place, since the SDK knows them by identity: a copy would lose its approvals and
// could not be resumed. Outside a guarded run the hooks do nothing.
import { AsyncLocalStorage } from "node:async_hooks";
import type { AgentRun } from "./agent-run.js";
import type { Agent, InputGuardrail, RunContext, Tool } from "./shapes.js";

export const currentRun = new AsyncLocalStorage<AgentRun>();

const hooked = new WeakSet<Agent | Tool>();

const guardrail: InputGuardrail = {
  type: "tool_input",
  name: "telltale",
  async run({ context, agent, toolCall }) {
    const verdict = inRunOf(agent, context, (run) => run.judge(toolCall));
    if (verdict === undefined || verdict.action === "allow") return { behavior: { type: "allow" } };
    return { behavior: { type: "rejectContent", message: verdict.message } };
  },
};

export function hookAgent(agent: Agent): void {
  for (const tool of agent.tools) hookTool(tool);
  if (hooked.has(agent)) return;
  hooked.add(agent);
  agent.on("agent_tool_start", (context, tool, { toolCall }) => {
    inRunOf(agent, context, (run) => run.toolStarted(toolCall, tool.name, hooked.has(tool)));
  });
  agent.on("agent_tool_end", (context, _tool, output, { toolCall }) => {
    inRunOf(agent, context, (run) => run.toolEnded(toolCall, output));
  });
  agent.on("agent_handoff", (context, next) => {
    inRunOf(agent, context, (run) => {
      run.handOff(next);
      hookAgent(next);
    });
  });
  // The tools of MCP servers exist only in this list.
  const { getAllTools } = agent;
  async function listTools(this: Agent, context: RunContext, ...more: unknown[]): Promise<Tool[]> {
    const tools = await getAllTools.call(this, context, ...more);
    inRunOf(agent, context, () => tools.forEach(hookTool));
    return tools;
  }
  Object.defineProperty(agent, "getAllTools", { value: listTools, configurable: true, writable: true });
}

function hookTool(tool: Tool): void {
  if (tool.type !== "function" || hooked.has(tool)) return;
  let own = tool.inputGuardrails;
  Object.defineProperty(tool, "inputGuardrails", {
    configurable: true,
    enumerable: true,
    get: () => (currentRun.getStore() ? [...(own ?? []).filter((each) => each !== guardrail), guardrail] : own),
    set(guardrails: Tool["inputGuardrails"]): void {
      own = guardrails;
    },
  });
  hooked.add(tool);
}

/** Calls `act` only for the run's current agent, and not for one that runs inside a tool or a guardrail. */
function inRunOf<Result>(agent: Agent, context: RunContext, act: (run: AgentRun) => Result): Result | undefined {
  const run = currentRun.getStore();
  if (run?.agent !== agent || run.attached.hasEnded) return undefined;
  run.context ??= context;
  return run.attachment.safely(() => act(run));
}
