import type { TimelineEntry } from "../../src/core/engine/timeline.js";
import type { KnownEvent } from "../../src/core/events/event.js";
import { ENVELOPE_FIELDS, isEventType } from "../../src/core/events/event-fields.js";
import { counted } from "../../src/core/events/excerpt.js";
import type { Json } from "../../src/core/events/json.js";
import { shellLine } from "../../src/core/facts/call-facts.js";
import type { Check } from "../../src/core/facts/checks/checks.js";
import type { Tone } from "../ui/badge.js";
import type { IconName } from "../ui/icon.js";
import type { Passage, Step } from "./outline.js";
import { dataIn } from "./shown-text.js";

type Actor = "person" | "model" | "tool" | "error" | "start" | "end" | "other";

/** What a step's line says. The values are the agent's own, and not yet fit to show. */
export interface Wording {
  actor: Actor;
  title: string;
  /** Follows the title. */
  text?: unknown;
  /** Stands in for the text, in our own words. */
  note?: string;
  tag?: { text: string; tone: Tone };
}

export const ACTOR_ICONS: Record<Actor, IconName> = {
  person: "user",
  model: "message",
  tool: "terminal",
  error: "warning",
  start: "play",
  end: "flag",
  other: "dot",
};

const CHECK_NAMES = { test: "Tests", lint: "Lint", typecheck: "Type check" };

export function wordStep({ main, answer }: Step): Wording {
  if (!isEventType(main.event.type)) return { actor: "other", title: main.event.type, text: ownFields(main) };
  const event = main.event as KnownEvent;
  switch (event.type) {
    case "run_start":
      return event.input === undefined
        ? { actor: "start", title: "Start", text: event.trigger }
        : { actor: "person", title: "Request", text: event.input };
    case "user_message":
      return { actor: "person", title: "Person", text: event.text };
    case "model_response": {
      const text = event.text?.trim() || event.reasoning?.trim() || undefined;
      const note = `No text${event.finishReason === undefined ? "" : `; finish reason ${event.finishReason}`}`;
      return { actor: "model", title: text && !event.text?.trim() ? "Reasoning" : "Model", text, note };
    }
    case "tool_call": {
      const args = dataIn(event.args) as Json | undefined;
      return { actor: "tool", title: event.tool, text: shellLine(event.tool, args) ?? args, tag: resultTag(answer) };
    }
    case "tool_result":
      return { actor: "tool", title: "Result of no recorded call", text: event.output };
    case "decision":
      return { actor: "model", title: "Decision", text: event.action };
    case "guardrail": {
      const tag = event.allowed ? tagOf("Allowed", "good") : tagOf("Refused", "bad");
      return { actor: "other", title: "Guardrail", text: event.action, tag };
    }
    case "approval_request":
      return { actor: "person", title: "Approval asked", text: event.action };
    case "retrieval": {
      const tag =
        typeof event.score === "number" ? tagOf(`Score ${Number(event.score.toFixed(3))}`, "neutral") : undefined;
      return { actor: "other", title: "Retrieval", text: event.source, tag };
    }
    case "prompt":
      return { actor: "other", title: "Prompt", text: event.text };
    case "handoff":
      return { actor: "other", title: "Handoff", text: `to ${event.to}` };
    case "gap":
      return { actor: "other", title: "Gap", note: "Events were lost here" };
    case "compaction":
      return { actor: "other", title: "Compaction", note: "The context was summarised" };
    case "check": {
      const tag = checkTag({ ...event, passed: event.exitCode === 0 && !event.failures });
      return { actor: "tool", title: "Check", text: event.command, tag };
    }
    case "job_end": {
      const tag =
        event.exitCode === undefined ? undefined : tagOf(`Exit ${event.exitCode}`, event.exitCode ? "bad" : "good");
      return { actor: "tool", title: "Job ended", text: event.job, tag };
    }
    case "memory": {
      const tag = event.contradiction ? tagOf("Contradiction", "warn") : undefined;
      return { actor: "other", title: `Memory ${event.op}`, text: event.key, tag };
    }
    case "error":
      return { actor: "error", title: "Error", text: event.message };
    case "feedback":
      return { actor: "person", title: "Feedback", text: event.comment, tag: tagOf(`Score ${event.score}`, "neutral") };
    case "heartbeat":
      return { actor: "other", title: "Heartbeat" };
    case "run_end": {
      const { status = "ok", willRetry } = event;
      const title = { ok: "End", error: "Failed", stopped: "Stopped", cancelled: "Cancelled" }[status];
      const tag = willRetry ? tagOf("Will retry", "neutral") : undefined;
      return {
        actor: "end",
        title: event.paused && status !== "ok" ? "Paused" : title,
        text: event.error ?? event.reply,
        tag,
      };
    }
  }
}

/** "Same call × 14", "Cycle of 2 calls × 7". */
export function wordRepeat({ rounds, period }: Passage): string {
  const noun = callsIn(rounds[0] ?? []).length === period ? "call" : "event";
  return `${period === 1 ? `Same ${noun}` : `Cycle of ${counted(period, noun)}`} × ${rounds.length.toLocaleString("en-US")}`;
}

/** "Step 3", or with its result "Steps 3–4" or "Steps 3, 7". A finding may name either. */
export function wordNumbers({ number, answer }: Step): string {
  if (answer === undefined) return `Step ${number}`;
  return `Steps ${number}${answer.step === number + 1 ? "–" : ", "}${answer.step}`;
}

export function callsIn(steps: readonly Step[]): Step[] {
  return steps.filter(({ main }) => main.event.type === "tool_call");
}

/** How long a call took, in milliseconds, if the trace tells. */
export function elapsedIn({ main, answer }: Step): number | undefined {
  const elapsed = (answer?.event.time ?? Number.NaN) - (main.event.time ?? Number.NaN);
  return elapsed > 0 ? elapsed : undefined;
}

/** An event without what every event carries. */
export function ownFields({ event }: TimelineEntry): Record<string, unknown> {
  const isOwn = (name: string): boolean =>
    name !== "type" && name !== "verdict" && !Object.hasOwn(ENVELOPE_FIELDS, name);
  return Object.fromEntries(Object.entries(event).filter(([name]) => isOwn(name)));
}

function resultTag(answer: TimelineEntry | undefined): Wording["tag"] {
  const { result, event } = answer ?? {};
  if (result?.blocked) return tagOf("Not run", "warn");
  if (result?.check && !(result.failed && result.check.passed)) return checkTag(result.check);
  return result?.failed ? tagOf(event?.exitCode ? `Failed, exit ${event.exitCode}` : "Failed", "bad") : undefined;
}

function checkTag({ kind, passed, failures }: Omit<Check, "key">): Wording["tag"] {
  if (passed) return tagOf(`${CHECK_NAMES[kind]} green`, "good");
  return tagOf(`${CHECK_NAMES[kind]} red${failures ? `, ${counted(failures, "failure")}` : ""}`, "bad");
}

function tagOf(text: string, tone: Tone): Wording["tag"] {
  return { text, tone };
}
