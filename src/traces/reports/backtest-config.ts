import { Document, isMap, isScalar, type Pair, parseDocument, Scalar, visit, YAMLMap } from "yaml";
import { sameName } from "../../core/config/respell.js";
import { counted } from "../../core/events/excerpt.js";
import { type Advice, pathOf } from "../backtest/config-changes.js";
import type { Suggestion } from "../backtest/suggest.js";
import { percent } from "./backtest-figures.js";
import { formatCount } from "./quantities.js";
import { createTerminal, paragraph } from "./terminal.js";

const TITLE = "Suggested by telltale backtest.";
const MAX_NAMED_TRACES = 3;
const PAGE = createTerminal(false, 100);

/** The suggestion as YAML. It edits the text of the given config, so its comments and `${VAR}` stay as written. */
export function renderSuggestedConfig(suggestion: Suggestion, baseText: string): string {
  const document = editable(withoutHeader(baseText));
  for (const change of suggestion.changes) write(document, change);
  const header = [TITLE, ...describeSuggestion(suggestion)]
    .map((text) => asComment(text).replace(/^/gm, "#"))
    .join("\n#\n");
  return `${header}\n\n${document.toString({ lineWidth: 0 })}`;
}

/** What was measured, and how far it can be trusted. */
export function describeSuggestion(suggestion: Suggestion): string[] {
  const { good, failed, changes, unremovable, notes, outcomesFrom } = suggestion;
  const alarms =
    `Judged again with this config, ${formatCount(good.after)} of ${counted(good.total, "good trace")} would have an alarm ` +
    `(${percent(good.after / good.total)}; ${formatCount(good.before)} before).`;
  const caught = ` So would ${formatCount(failed.after)} of ${counted(failed.total, "failed trace")} (${formatCount(failed.before)} before).`;
  return [
    failed.total > 0 ? alarms + caught : alarms,
    describeVerdict(suggestion),
    ...(outcomesFrom === "status"
      ? ["No --labels: every run that ended ok was taken as good, even if it failed its task."]
      : []),
    ...(changes.some(({ was }) => was !== undefined) ? [] : ["No threshold was changed."]),
    ...unremovable.map(({ type, traces, advice }) => {
      const names = [...traces.slice(0, MAX_NAMED_TRACES), ...(traces.length > MAX_NAMED_TRACES ? ["and more"] : [])];
      return `No threshold removes the ${type} alarm on ${counted(traces.length, "good trace")} (${names.join(", ")}), and it stays on. It can be wrong when: ${advice}`;
    }),
    ...notes,
  ];
}

function describeVerdict({ verdict, maxFalseAlarms, upperBound, tracesNeeded, fitted, changes }: Suggestion): string {
  const target = percent(maxFalseAlarms);
  if (verdict === "missed") return `The target of ${target} is NOT met.`;
  const counting = fitted > 0 ? `, counting as alarms the ${counted(fitted, "trace")} that decided the values` : "";
  const bound = `${percent(upperBound)} (95% confidence${counting})`;
  if (verdict === "shown")
    return `That meets the target of ${target}: on more runs like these, the rate is at most ${bound}.`;
  const hasNewBudget = changes.some(({ was }) => was === undefined);
  return (
    `Too few runs to tell: on more runs like these, the rate may be as high as ${bound}. ` +
    `Showing ${target} takes ${counted(tracesNeeded, "good trace")}, with no alarm on the added ones.` +
    (hasNewBudget ? " Until then, the budgets may stop good runs that are much larger than these." : "")
  );
}

/** Removes the header of an earlier suggestion, whose figures would no longer be true. */
function withoutHeader(text: string): string {
  if (!text.startsWith(`# ${TITLE}\n`)) return text;
  const lines = text.split("\n");
  const end = lines.findIndex((line) => !line.startsWith("#"));
  return end === -1 ? "" : lines.slice(end).join("\n").replace(/^\n/, "");
}

function editable(text: string): Document {
  let document: Document = parseDocument(text, { merge: true });
  let hasAlias = false;
  visit(document, {
    Alias: () => {
      hasAlias = true;
    },
  });
  // A change to an anchored value would reach every alias of it, so aliases are expanded first.
  if (hasAlias) document = new Document(document.toJS(), { aliasDuplicateObjects: false });
  if (!isMap(document.contents)) document.contents = new YAMLMap();
  // Comments need block style, and a JSON config is in flow style.
  visit(document, {
    Map: (_key, map) => {
      map.flow = false;
    },
  });
  return document;
}

function write(document: Document, change: Advice): void {
  const path = pathOf(change);
  let block = document.contents as YAMLMap;
  for (const [depth, name] of path.entries()) {
    const isAgentName = change.agent !== undefined && depth === 1;
    const pair = pairFor(document, block, name, isAgentName ? Object.is : sameName);
    if (depth < path.length - 1) {
      if (!isMap(pair.value)) pair.value = new YAMLMap();
      block = pair.value as YAMLMap;
      continue;
    }
    const key = pair.key as Scalar;
    key.commentBefore = [key.commentBefore, asComment(change.reason)].filter(Boolean).join("\n");
    pair.value = Object.assign(new Scalar(change.value), {
      comment: isScalar(pair.value) ? pair.value.comment : undefined,
    });
  }
}

/** Finds a key in any of its spellings, or adds it. */
function pairFor(
  document: Document,
  block: YAMLMap,
  name: string,
  same: (one: string, other: string) => boolean,
): Pair {
  const found = block.items.find(({ key }) => isScalar(key) && same(String(key.value), name));
  const pair = found ?? document.createPair(name, null);
  if (found === undefined) block.items.push(pair);
  return pair;
}

function asComment(text: string): string {
  return paragraph(PAGE, text, 1);
}
