import type { ConfigIssue } from "../../core/config/config-error.js";
import { isObject } from "../../core/events/json.js";
import { cronMistake, isTimezone } from "../schedules.js";

type Block = Record<string, unknown>;
type Path = ConfigIssue["path"];

const KINDS = ["handler", "command", "model"];
const MODEL_KEYS = ["instructions", "baseUrl", "apiKey", "maxSteps"];

/** Checks the rules that span several keys of a definition. Values of the wrong type are left to the schema. */
export function conflictsIn(own: Block): ConfigIssue[] {
  const tools = Object.entries(isObject(own.tools) ? own.tools : {});
  const triggers: unknown[] = Array.isArray(own.triggers) ? own.triggers : [];
  const issues = [
    ...exactlyOne(own, KINDS, []),
    ...tools.flatMap(([name, tool]) => toolIssues(name, tool as Block, own)),
    ...triggers.flatMap((trigger, index) => (isObject(trigger) ? scheduleIssues(trigger, ["triggers", index]) : [])),
  ];
  const refuse = (key: string, message: string): number => issues.push({ path: [key], message });
  if (own.name === undefined) refuse("name", 'is missing; add one, such as "name: inbox"');
  if (own.model === undefined) {
    for (const key of MODEL_KEYS.filter((each) => each in own)) refuse(key, "applies only to a model; remove it");
  }
  if (own.handler !== undefined) {
    for (const key of ["cwd", "env"].filter((each) => each in own))
      refuse(key, "does nothing for a handler; remove it");
  }
  if (typeof own.model === "string" && !own.model.startsWith("openai:") && own.baseUrl === undefined) {
    refuse("model", 'needs "openai:" before its name, or the baseUrl of an OpenAI-compatible server');
  }
  if (isObject(own.restartPolicy) && "maxRestarts" in own.restartPolicy && "maxRestarts" in own) {
    refuse("maxRestarts", "is set in restartPolicy too; keep one");
  }
  return issues;
}

function exactlyOne(block: Block, keys: string[], path: Path): ConfigIssue[] {
  const [first, second] = keys.filter((key) => block[key] !== undefined);
  if (second !== undefined) return [{ path: [...path, second], message: `cannot stand beside ${first}; keep one` }];
  const subject = path.length === 0 ? "a process " : "";
  const choices = `${keys.slice(0, -1).join(", ")} or ${keys.at(-1)}`;
  return first === undefined ? [{ path, message: `${subject}needs one of ${choices}` }] : [];
}

function toolIssues(name: string, tool: Block, own: Block): ConfigIssue[] {
  const path = ["tools", name];
  if (own.model === undefined) {
    return Object.keys(tool).map((key) => ({ path: [...path, key], message: "applies only to a model; remove it" }));
  }
  if (!/^[\w-]{1,64}$/.test(name)) {
    return [{ path, message: "must be named with at most 64 letters, digits, _ and -, so that a model can call it" }];
  }
  return exactlyOne(tool, ["execute", "command"], path);
}

function scheduleIssues(schedule: Block, path: Path): ConfigIssue[] {
  const { cron, timezone } = schedule;
  const issues = exactlyOne(schedule, ["cron", "interval"], path);
  if (timezone !== undefined && cron === undefined) {
    issues.push({ path: [...path, "timezone"], message: "applies only to cron; remove it" });
  } else if (typeof timezone === "string" && !isTimezone(timezone)) {
    issues.push({ path: [...path, "timezone"], message: "must be a time zone, such as Europe/Berlin or UTC" });
  }
  const mistake = typeof cron === "string" ? cronMistake(cron) : undefined;
  if (mistake) issues.push({ path: [...path, "cron"], message: mistake });
  try {
    structuredClone(schedule.payload);
  } catch {
    issues.push({ path: [...path, "payload"], message: "must be plain data" });
  }
  return issues;
}
