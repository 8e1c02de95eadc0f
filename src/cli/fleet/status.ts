import type { OrchestrationClient } from "../../guard/client/orchestration-client.js";
import { EXIT } from "../usage-error.js";
import { allPages, askServer, type ServerFlags, show } from "./ask-server.js";
import { type AgentStatus, renderAgent, renderFleet } from "./status-text.js";

export function status(agent: string | undefined, flags: ServerFlags): Promise<number> {
  return askServer(flags, agent, async (client) => {
    if (agent === undefined) {
      const agents = await agentsWorstFirst(client);
      show(flags, { agents }, (terminal) => renderFleet(agents, Date.now(), terminal));
    } else {
      const [process, scorecard, progress, incidents] = await Promise.all([
        client.getProcess(agent),
        client.getScorecard(agent),
        client.getProgress(agent),
        allPages((page) => client.listIncidents({ agent, state: ["open", "acknowledged"], ...page })),
      ]);
      const detail = { process, scorecard, progress, incidents };
      show(flags, detail, (terminal) => renderAgent(detail, Date.now(), terminal));
    }
    return EXIT.clean;
  });
}

/** In the order of the server's own list, which the dashboard shows too. */
async function agentsWorstFirst(client: OrchestrationClient): Promise<AgentStatus[]> {
  const [{ agents }, { processes }, scorecards] = await Promise.all([
    client.listAgents(),
    client.listProcesses(),
    client.listScorecards(),
  ]);
  const processOf = new Map(processes.map((process) => [process.name, process]));
  const scorecardOf = new Map(scorecards.map((scorecard) => [scorecard.agentId, scorecard]));
  // An agent may come or go between the answers.
  return agents.flatMap(({ name, unresolvedIncidents }) => {
    const [process, scorecard] = [processOf.get(name), scorecardOf.get(name)];
    return process && scorecard ? [{ process, scorecard, unresolvedIncidents }] : [];
  });
}
