import { BAND_RANK, worstFirst } from "../engine/scorecard.js";
import { askServer, type ServerFlags, show } from "./ask-server.js";
import { type AgentStatus, renderAgent, renderFleet } from "./status-text.js";
import { EXIT } from "./usage-error.js";

export function status(agent: string | undefined, flags: ServerFlags): Promise<number> {
  return askServer(flags, agent, async (client) => {
    if (agent === undefined) {
      const [{ processes }, scorecards] = await Promise.all([client.listProcesses(), client.listScorecards()]);
      const byName = new Map(scorecards.map((scorecard) => [scorecard.agentId, scorecard]));
      // An agent may come or go between the two answers.
      const agents = processes.flatMap((process) => {
        const scorecard = byName.get(process.name);
        return scorecard ? [{ process, scorecard }] : [];
      });
      agents.sort(byNeed);
      show(flags, { agents }, (terminal) => renderFleet(agents, Date.now(), terminal));
    } else {
      const [process, scorecard, progress] = await Promise.all([
        client.getProcess(agent),
        client.getScorecard(agent),
        client.getProgress(agent),
      ]);
      const detail = { process, scorecard, progress };
      show(flags, detail, (terminal) => renderAgent(detail, Date.now(), terminal));
    }
    return EXIT.clean;
  });
}

/** Within a band, a pause or an open anomaly matters more than a slightly lower score. */
function byNeed(one: AgentStatus, other: AgentStatus): number {
  const need = ({ process, scorecard }: AgentStatus): number =>
    BAND_RANK[scorecard.status] * 4 + (process.state === "suspended" ? 2 : 0) + Math.sign(process.open_anomalies);
  return need(other) - need(one) || worstFirst(one.scorecard, other.scorecard);
}
