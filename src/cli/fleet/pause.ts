import { printable } from "../../core/events/printable.js";
import { EXIT } from "../usage-error.js";
import { askServer, type ServerFlags, show } from "./ask-server.js";

export function pause(agent: string, flags: ServerFlags & { reason?: string }): Promise<number> {
  return askServer(flags, agent, async (client) => {
    const { state, suspended_reason } = await client.getProcess(agent);
    const answer = await client.suspendProcess(agent, flags.reason);
    const { warning } = answer;
    const done = warning
      ? `Marked ${agent} as paused.`
      : `Paused ${agent}. It learns of that from the answer to its next batch.`;
    const message = state === "suspended" ? `${agent} was paused already (${suspended_reason}).` : done;
    show(flags, answer, () => printable(warning ? `${message} ${warning}` : message));
    return EXIT.clean;
  });
}

export function resume(agent: string, flags: ServerFlags): Promise<number> {
  return askServer(flags, agent, async (client) => {
    const { state } = await client.getProcess(agent);
    const answer = await client.resumeProcess(agent);
    show(flags, answer, () => printable(state === "suspended" ? `Resumed ${agent}.` : `${agent} was not paused.`));
    return EXIT.clean;
  });
}
