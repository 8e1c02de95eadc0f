import { UNDER_ON_ANOMALY } from "../../../src/core/engine/rules.js";
import type { DetectorInfo, DetectorOption } from "../../../src/guard/client/api.js";
import { labelOf } from "../../ui/wording.js";
import type { Field } from "./draft.js";

/** The settings of one detector, or of something that all share. */
export interface Group {
  id: string;
  title: string;
  summary: string;
  /** Its own come first; a detector's switch, severity and action are last. */
  fields: Field[];
  /** Those that sum it up while it is folded. */
  headline: Field[];
  /** The one that turns it off. */
  toggle?: Field;
}

const ACTIONS = ["log", "pause", "escalate"];
const ON_THE_CLOCK = ["stalled", "missed_run"];

const DETECTION: Field = {
  path: "health.enabled",
  label: "Detection",
  kind: "flag",
  description: "Off, no detector runs.",
};

export const SHARED_GROUPS: Group[] = [
  shared(
    "anomalies",
    "Incidents",
    "What follows an alarm, when people are reminded, and what counts as a recovery",
    [
      {
        path: "health.onAnomaly",
        label: "On anomaly",
        kind: "choice",
        choices: ACTIONS,
        description: `What follows ${UNDER_ON_ANOMALY.join(", ")}, unless they have an action of their own.`,
        isBeyondReplay: true,
      },
      {
        path: "health.remindEvery",
        label: "Remind every",
        kind: "duration",
        description: "How often a lasting incident is announced again until it is acknowledged. 0 sends no reminder.",
        isBeyondReplay: true,
      },
      {
        path: "health.recoveryRuns",
        label: "Clean runs to recover",
        kind: "count",
        description: "How many runs must succeed without an incident's trouble before it recovers.",
        isBeyondReplay: true,
      },
      {
        path: "health.recoveryTime",
        label: "Time to recover",
        kind: "duration",
        description: "How long its trouble must also have stayed away.",
        isBeyondReplay: true,
      },
      {
        path: "health.harmLasts",
        label: "Harm lasts",
        kind: "duration",
        description:
          "How long an incident of harm, such as a false claim, stays unless a person resolves it. With 0 it recovers like any other.",
        isBeyondReplay: true,
      },
      {
        path: "health.cooldown",
        label: "Cooldown",
        kind: "duration",
        description:
          "How long the same alarm is not added to the API's list of anomalies again. It delays no message or action. With 0, every alarm is listed and announced.",
        isBeyondReplay: true,
      },
    ],
    DETECTION,
  ),
  shared("guard", "Guard", "How a repeating agent is nudged, blocked and stopped", [
    {
      path: "guard.mode",
      label: "Mode",
      kind: "choice",
      choices: ["observe", "nudge", "enforce"],
      description: "Observe allows all, and nudge never blocks or stops.",
    },
    {
      path: "guard.nudgesBeforeBlock",
      label: "Nudges before block",
      kind: "count",
      description: "Nudges about a call before it is blocked.",
    },
    {
      path: "guard.blocksBeforeStop",
      label: "Blocks before stop",
      kind: "count",
      description: "The block with this number is a stop.",
    },
  ]),
  shared("scores", "Scores", "What efficiency and memory hygiene are measured against", [
    {
      path: "quotas.tokenBudget",
      label: "Token budget",
      kind: "count",
      description: "Tokens for the runs that are scored.",
      isBeyondReplay: true,
    },
    {
      path: "memory.stalenessThresholdDays",
      label: "Days until stale",
      kind: "number",
      description: "The age at which a memory entry is stale.",
      isBeyondReplay: true,
    },
  ]),
];

function shared(id: string, title: string, summary: string, own: Field[], toggle?: Field): Group {
  return { id, title, summary, fields: toggle ? [...own, toggle] : own, headline: own, toggle };
}

/** `onAnomaly` is the value of `health.onAnomaly`, which some detectors take as their action. */
export function detectorGroup({ id, summary, severity, options }: DetectorInfo, onAnomaly: string): Group {
  const at = `detectors.${id}`;
  const isBeyondReplay = ON_THE_CLOCK.includes(id);
  const own = options.map((option) => ({ ...fieldOf(option), isBeyondReplay }));
  const toggle: Field = {
    path: `${at}.enabled`,
    label: "Enabled",
    kind: "flag",
    fallback: true,
    description: "Off, it finds nothing for this agent.",
    isBeyondReplay,
  };
  const fields: Field[] = [
    ...own,
    {
      path: `${at}.severity`,
      label: "Severity",
      kind: "choice",
      choices: ["low", "medium", "high"],
      fallback: severity,
      description: "A low finding is no anomaly, and tells nobody.",
      isBeyondReplay,
    },
    {
      path: `${at}.action`,
      label: "Action",
      kind: "choice",
      choices: ACTIONS,
      fallback: UNDER_ON_ANOMALY.includes(id) ? onAnomaly : "log",
      description: "What follows its anomalies.",
      isBeyondReplay: true,
    },
    toggle,
  ];
  const headline = own.filter(({ path, kind }) => kind !== "list" && kind !== "flag" && !path.startsWith("facts."));
  return { id, title: labelOf(id), summary, fields, headline, toggle };
}

function fieldOf({ key, kind, description, default: fallback }: DetectorOption): Field {
  const name = key.slice(key.lastIndexOf(".") + 1);
  return {
    path: key,
    label: labelOf(name.replace(/[A-Z]/g, (capital) => `_${capital.toLowerCase()}`)),
    kind,
    description,
    fallback,
  };
}
