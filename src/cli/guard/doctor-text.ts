import { counted } from "../../core/events/excerpt.js";
import type { Check } from "../../guard/hooks/doctor/check.js";
import type { Diagnosis } from "../../guard/hooks/doctor/diagnose.js";
import { paragraph, type Terminal } from "../../traces/reports/terminal.js";

const STATUS_WIDTH = 9;
const TOPIC_WIDTH = 11;
const INDENT = 2 + STATUS_WIDTH;

export function doctorText({ clients, shared, log, problems, warnings }: Diagnosis, terminal: Terminal): string {
  const section = (title: string, checks: Check[]): string[] =>
    checks.length === 0
      ? []
      : [[terminal.colors.bold(title), ...checks.flatMap((check) => lines(check, terminal))].join("\n")];
  return [
    ...clients.flatMap(({ client, checks }) => section(client, checks)),
    ...section("All clients", shared),
    ...section("The past day, in all projects", log),
    `${counted(problems, "problem")}, ${counted(warnings, "warning")}.`,
  ].join("\n\n");
}

function lines({ topic, status, message, fix }: Check, terminal: Terminal): string[] {
  const { green, dim, yellow, red } = terminal.colors;
  const paint = { ok: green, info: dim, warning: yellow, problem: red }[status];
  const labelled = (label: string, text: string): string =>
    paragraph(terminal, text, INDENT, undefined, label.padEnd(TOPIC_WIDTH));
  const first = `  ${paint(status.padEnd(STATUS_WIDTH))}${labelled(topic, message).slice(INDENT)}`;
  return fix === undefined ? [first] : [first, labelled("", fix)];
}
