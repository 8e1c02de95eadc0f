import { counted } from "../../core/events/excerpt.js";
import { deliver, tell } from "../output.js";
import { EXIT } from "../usage-error.js";
import { askServer, type ServerFlags } from "./ask-server.js";

export async function exportRun(agent: string, run: string, flags: ServerFlags & { output?: string }): Promise<number> {
  const { format, output } = flags;
  const text = await askServer(flags, undefined, (client) => client.exportRun(agent, run));
  const lines = text.split("\n").filter(Boolean);
  deliver(format === "json" ? `[\n${lines.join(",\n")}\n]\n` : text, output);
  if (output !== undefined && output !== "-") tell(`Wrote ${counted(lines.length, "event")} to ${output}.`);
  return EXIT.clean;
}
