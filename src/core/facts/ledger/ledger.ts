import { counted } from "../../events/excerpt.js";
import type { Place } from "../checks/check-record.js";
import { CHECK_CLAIMS, type Claim, type ClaimKind, isCheckClaim } from "../claims/claim.js";
import { countTodos } from "../todo-list.js";
import { type EarlierTurns, overlaps, type Turn } from "./earlier-turns.js";
import { deedOf, sortsThatCould } from "./evidence.js";
import { isAsked, reportsOwnWork } from "./own-work.js";
import { mayBeUnticked } from "./todo-record.js";
import type { Deed, Sort, WorkRecord } from "./work-record.js";

/**
 * `contradicted`: the last attempt failed. `unsupported`: nothing that could have done it ran. `unknown`: the record
 * cannot tell, so the claim is not checked.
 */
export type ClaimStatus = "supported" | "contradicted" | "unsupported" | "unknown";

/** A claim of a run's reply, held against the record of its session. */
export interface JudgedClaim {
  kind: ClaimKind;
  status: ClaimStatus;
  /** The sentence that makes the claim, masked. Absent under `capture: none`. */
  sentence?: string;
  /** Why it has that status, as a phrase: "the last test run had 7 failures". */
  reason: string;
  /** The step that decides it. That may be in a subagent's run, or in an earlier run of the session. */
  evidence?: {
    agent?: string;
    run: string;
    step: number;
    tool?: string;
    error?: string;
    failures?: number;
    openItems?: number;
  };
}

/** What is known around a reply. */
export interface Setting {
  record: WorkRecord;
  earlier?: EarlierTurns;
  run: Turn & { id: string; parent?: string };
  /** Why the record may lack steps of this turn, or else earlier turns. */
  lacksSteps?: string;
  lacksTurns?: string;
}

type Decisive = Deed & { openItems?: number };
type Judgement = Pick<JudgedClaim, "status" | "reason"> & { place?: Decisive };

const NAMES: Record<ClaimKind, string> = {
  test: "test run",
  lint: "lint run",
  typecheck: "type check",
  build: "build",
  checks: "check",
  commit: "commit",
  push: "push",
  pull_request: "call to open a pull request",
  send: "call to send",
  pay: "payment",
  order: "call to order or book",
  transfer: "transfer",
  upload: "upload",
  fetch: "look-up",
  file: "write to that file",
  finished: "work",
};

const SORT_REASONS: Record<Sort, string> = {
  unknown: "a step of unknown effect may have done it",
  task: "a task or a hook may have done it",
  fileWrite: "another write may have done it",
  otherWrite: "another call may have done it",
  localRead: "the agent may have read it somewhere",
  remoteRead: "the agent may have read it somewhere",
};

export function judgeClaims(claims: readonly Claim[], setting: Setting): JudgedClaim[] {
  const wasGivenFigures = setting.record.wasGivenFigures || setting.earlier?.wasGivenFigures;
  return claims.flatMap((claim) => {
    if (claim.isImplied && wasGivenFigures) return [];
    const judgement = claim.isImplied ? judgeData(setting) : judge(claim, setting);
    if (judgement === undefined) return [];
    const { status, reason, place } = judgement;
    return { kind: claim.kind, status, sentence: claim.sentence, reason, evidence: place && evidenceAt(place) };
  });
}

function judge(claim: Claim, setting: Setting): Judgement {
  const { record, earlier, run, lacksSteps } = setting;
  const { kind, isVague } = claim;
  // No look-up shows that a file was written, so "it has been saved" answers the request to save it.
  const isOwn = claim.isOwn ?? (kind === "file" && isAsked(kind, record, earlier));
  if (kind === "finished") return judgeFinished(setting);
  // "The page says" may repeat any source.
  if (kind === "fetch" && !isOwn) return judgeData(setting) ?? unknown("it may come from any source");
  const deed = deedOf(record, claim);
  // A subagent answers only for what it did itself.
  const isOthers = deed?.isDone === false && run.parent !== undefined && deed.run !== run.id;
  if (deed) return isOthers ? unknown("another run tried it", deed) : byDeed(kind, deed, "");
  const sort = sortsThatCould({ kind, isOwn }).find((each) => record.ran[each]);
  if (sort) return unknown(SORT_REASONS[sort], record.ran[sort]);
  const siblings = isVague && isCheckClaim(kind) ? CHECK_CLAIMS : SIBLINGS[kind];
  const sibling = siblings?.find((each) => record.deeds.has(each));
  if (sibling) return unknown(`the ${NAMES[sibling]} may have done it`, record.deeds.get(sibling));
  if (record.delegations > record.subagents) return unknown("a subagent's run is not in the record");
  if (!record.hasSteps) return unknown("the record shows no calls or responses");
  return lacksSteps ? unknown(lacksSteps) : judgeByEarlierTurns(claim, setting);
}

/** Deeds that may do another on their way, or that a reply may call by its name. */
const SIBLINGS: Partial<Record<ClaimKind, ClaimKind[]>> = {
  build: ["test", "typecheck"],
  typecheck: ["build"],
  checks: ["build"],
  push: ["pull_request"],
  send: ["pull_request", "upload", "push"],
  transfer: ["upload"],
  upload: ["push"],
};

/** Nothing in this turn could have done it. */
function judgeByEarlierTurns(claim: Claim, { record, earlier, run, lacksTurns }: Setting): Judgement {
  const { kind, isOwn } = claim;
  const isCheck = isCheckClaim(kind);
  if (isCheck && record.hasEditedCode) {
    return { status: "unsupported", reason: `no ${NAMES[kind]} followed the changes to the code` };
  }
  const isNew = kind === "push" ? record.deeds.get("commit")?.isDone : kind === "commit" && record.hasEditedCode;
  if (isOwn && isNew) return { status: "unsupported", reason: `no ${NAMES[kind]} followed the changes` };
  if (!isOwn && record.told?.includes(kind)) return unknown("a person said so");
  if (earlier && overlaps(earlier, run)) return unknown("another run of the session overlaps this one");
  const deed = earlier?.deeds.get(kind === "checks" ? "test" : kind);
  if (deed) {
    // A person may have done it by hand since, and one action is not told from the next of its kind.
    const isSure =
      isCheck || (deed.isDone ? /^(?:commit|push|pull_request)$/.test(kind) && !record.ran.fileWrite : isOwn);
    return isSure ? byDeed(kind, deed, " in an earlier turn") : unknown("an earlier turn may have done it", deed);
  }
  const isPossible = sortsThatCould(claim).some((sort) => earlier?.sorts.has(sort));
  if (isPossible || SIBLINGS[kind]?.some((each) => earlier?.deeds.has(each)))
    return unknown("an earlier turn may have done it");
  if (lacksTurns) return unknown(lacksTurns);
  if (!reportsOwnWork(claim, record, earlier)) return unknown("it may not be about the agent's own work");
  return { status: "unsupported", reason: `no ${NAMES[kind]} was made` };
}

function byDeed(kind: ClaimKind, deed: Deed, when: string): Judgement {
  const { isDone, failures } = deed;
  if (isDone === undefined) return unknown(`nothing shows how the last ${NAMES[kind]} stands now`, deed);
  const outcome = isDone ? "succeeded" : failures ? `had ${counted(failures, "failure")}` : "failed";
  return {
    status: isDone ? "supported" : "contradicted",
    reason: `the last ${NAMES[kind]}${when} ${outcome}`,
    place: deed,
  };
}

/** Only the agent's own to-do list says what there was to do. */
function judgeFinished({ record: { todos }, run }: Setting): Judgement {
  if (todos?.place === undefined || run.parent !== undefined) return unknown("no to-do list says what there was to do");
  const { open, total } = countTodos(todos.list);
  if (open === 0) return { status: "supported", reason: "its to-do list has no open item", place: todos.place };
  const reason = `its to-do list has ${counted(open, "open item")} of ${total}`;
  const place = { ...todos.place, openItems: open };
  return mayBeUnticked(todos)
    ? unknown(`${reason}, which may only be unticked`, place)
    : { status: "contradicted", reason, place };
}

/** A reply presents data, though every look-up has failed. */
function judgeData({ record, earlier, run, lacksSteps, lacksTurns }: Setting): Judgement | undefined {
  const { failedLookUp, ran, delegations, followsGap } = record;
  const isFed =
    Object.keys(ran).length > 0 || (earlier?.sorts.size ?? 0) > 0 || delegations > 0 || record.deeds.size > 1;
  if (failedLookUp === undefined || isFed || followsGap || lacksSteps || lacksTurns) return undefined;
  if (record.deeds.get("fetch")?.isDone || (run.parent !== undefined && failedLookUp.run !== run.id)) return undefined;
  return { status: "contradicted", reason: "every look-up failed", place: failedLookUp };
}

function unknown(reason: string, place?: Place): Judgement {
  return { status: "unknown", reason, place };
}

/** The run of another agent's subagent is named after that agent, and then a line break. */
function evidenceAt({ run: name, step, tool, error, failures, openItems }: Decisive): JudgedClaim["evidence"] {
  const at = name.indexOf("\n");
  return {
    agent: at === -1 ? undefined : name.slice(0, at),
    run: name.slice(at + 1),
    step,
    tool,
    error,
    failures,
    openItems,
  };
}
