import type { ToolKind } from "../../../core/events/event.js";

/** What is known about one of a client's built-in tools. */
export interface ToolRole {
  /** Set only where the tool's name would mislead or say nothing. */
  toolKind?: ToolKind;
  /** The call waits for a person's answer. */
  asksPerson?: boolean;
}

/** A lookup of roles by tool name. */
export function toolRoles(
  namesByKind: { [Kind in ToolKind]?: string[] },
  questions: string[],
): (tool: string) => ToolRole {
  const kinds = new Map(
    Object.entries(namesByKind).flatMap(([kind, names]) => names.map((name) => [name, kind as ToolKind])),
  );
  return (tool) => ({ toolKind: kinds.get(tool), asksPerson: questions.includes(tool) });
}
