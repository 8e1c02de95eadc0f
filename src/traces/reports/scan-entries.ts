import { detectorById } from "../../core/detectors/built-in.js";
import type { Incident } from "../../core/engine/incidents/incident.js";
import { counted, cut } from "../../core/events/excerpt.js";
import { SEVERITY_RANK, type Severity, VERDICT_RANK, type VerdictAction } from "../../core/events/finding.js";
import { printable } from "../../core/events/printable.js";
import { describeWaste } from "../../core/events/waste.js";
import { groupBy, runKey } from "../backtest/families.js";
import type { Place } from "../readers/format.js";
import type { ScannedFinding, ScannedRun, ScanResult } from "../scan/result.js";
import { describeSteps, type FindingGroup, groupFindings } from "./finding-groups.js";
import { guardSubject } from "./forensic/interventions.js";
import { incidentFacts, incidentHeading } from "./incident-text.js";
import { labelled, paragraph, severityPaint, type Terminal } from "./terminal.js";

type Scan = Pick<ScanResult, "findings" | "runs" | "incidents">;

/** Its verdict is that of its run. */
type Episode = FindingGroup<ScannedFinding> & ShownVerdict;

interface ShownVerdict {
  verdict: VerdictAction;
  wouldHave: boolean;
}

interface Entry {
  lead: Episode;
  others: Episode[];
  incident?: Incident;
}

const MAX_EXAMPLES = 3;
const GUARD_ACTS = { nudge: "nudged", block: "blocked a call", stop: "stopped the run" };

/** The verdict that the run got, or if the trace shows none, the one that it would have got. */
export function shownVerdict({ given, verdict }: ScannedRun): ShownVerdict {
  return { verdict: given ?? verdict, wouldHave: given === undefined };
}

/** Such as "stopped 1 run and would have stopped 2 runs". Empty if there is no stop. */
export function describeStops(runs: readonly ShownVerdict[]): string {
  return [false, true]
    .flatMap((wouldHave) => {
      const { length } = runs.filter((run) => run.verdict === "stop" && run.wouldHave === wouldHave);
      return length > 0 ? `${wouldHave ? "would have " : ""}stopped ${counted(length, "run")}` : [];
    })
    .join(" and ");
}

export function describePlace({ source, line, path }: { source: string } & Place): string {
  return printable(`${source}${line === undefined ? "" : `:${line}`}${path === undefined ? "" : ` ${path}`}`);
}

/** One block of text for each incident, or else for each episode, worst first. A detector's advice is given once. */
export function renderEntries(scan: Scan, byIncident: boolean, terminal: Terminal): string[] {
  const advised = new Set<string>();
  return entriesOf(scan, byIncident).map((entry) => {
    const { lead, incident } = entry;
    const advice = advised.has(lead.main.type) ? undefined : detectorById(lead.main.type)?.advice;
    advised.add(lead.main.type);
    return incident && incident.runs > 1
      ? renderSpread(entry, incident, advice, terminal)
      : renderEpisode(entry, advice, terminal);
  });
}

function entriesOf({ findings, runs, incidents }: Scan, byIncident: boolean): Entry[] {
  const verdicts = new Map(runs.map((run) => [runKey(run), shownVerdict(run)]));
  const incidentOf = new Map(incidents.map((incident) => [incident.id, incident]));
  const episodesOf = (own: readonly ScannedFinding[]): Episode[] =>
    [...groupBy(own, runKey)].flatMap(([key, ofRun]) =>
      groupFindings(ofRun).map((group) => ({ ...group, verdict: "allow", wouldHave: true, ...verdicts.get(key) })),
    );
  // A low finding has no incident, but a rule that spans runs may give one for each of very many runs.
  const keyOf = ({ incident, type, agent }: ScannedFinding): string | undefined =>
    incident ?? (spansRuns(type) ? `${type} ${agent}` : undefined);
  return [...groupBy(findings, (finding) => (byIncident ? keyOf(finding) : undefined))]
    .flatMap(([key, own]): Entry[] => {
      // A rate is a symptom, and what a single run did is nearer to the cause.
      const episodes = episodesOf(own).sort(
        (one, other) => Number(spansRuns(one.main.type)) - Number(spansRuns(other.main.type)) || worstFirst(one, other),
      );
      if (key === undefined) return episodes.map((lead) => ({ lead, others: [] }));
      const [lead, ...others] = episodes;
      return lead ? [{ lead, others, incident: incidentOf.get(key) }] : [];
    })
    .sort(
      (one, other) =>
        SEVERITY_RANK[severityOf(other)] - SEVERITY_RANK[severityOf(one)] ||
        (other.incident?.runs || 1) - (one.incident?.runs || 1) ||
        worstFirst(one.lead, other.lead),
    );
}

function spansRuns(type: string): boolean {
  return detectorById(type)?.on === undefined;
}

function severityOf({ incident, lead }: Entry): Severity {
  return incident?.severity ?? lead.main.severity;
}

function worstFirst(one: Episode, other: Episode): number {
  return (
    SEVERITY_RANK[other.main.severity] - SEVERITY_RANK[one.main.severity] ||
    VERDICT_RANK[other.verdict] - VERDICT_RANK[one.verdict] ||
    other.main.count - one.main.count
  );
}

/** An incident of several runs. Each of its examples is from another run. */
function renderSpread(
  { lead, others }: Entry,
  incident: Incident,
  advice: string | undefined,
  terminal: Terminal,
): string {
  const runs = [...groupBy([lead, ...others], ({ main }) => runKey(main)).values()].flatMap(([first]) => first ?? []);
  const stops = describeStops(runs);
  return [
    incidentHeading(incident, terminal),
    ...incidentFacts(incident, terminal),
    stops && labelled(terminal, "guard", stops),
    ...runs.slice(0, MAX_EXAMPLES).map(({ main }) => labelled(terminal, "example", describeExample(main))),
    advice && labelled(terminal, "advice", advice, terminal.colors.green),
    labelled(terminal, "more", `--findings lists all ${counted(incident.alarms, "alarm")}`, terminal.colors.dim),
  ]
    .filter(Boolean)
    .join("\n");
}

function renderEpisode(entry: Entry, advice: string | undefined, terminal: Terminal): string {
  const { bold, dim, cyan, green } = terminal.colors;
  const { lead, others } = entry;
  const { main, related, verdict, wouldHave } = lead;
  const severity = severityOf(entry);
  const types = new Set([lead, ...others].flatMap((each) => [each.main, ...each.related].map(({ type }) => type)));
  const context = [
    `agent ${main.agent}`,
    main.run !== undefined && `run ${main.run}`,
    main.steps.length > 0 && describeSteps(main.steps),
    verdict !== "allow" && `the ${guardSubject(wouldHave)} ${GUARD_ACTS[verdict]}`,
  ];
  const evidence = evidenceLine(main, related);
  // Findings about the same calls share their waste, so without an incident the largest stands for all.
  const [largest] = [main, ...related].toSorted((one, other) => (other.waste?.calls ?? 0) - (one.waste?.calls ?? 0));
  const wasted = describeWaste(entry.incident?.waste ?? largest?.waste);
  const shown = others.slice(0, MAX_EXAMPLES - 1);
  const hidden = others.length - shown.length;
  return [
    `${cyan(describePlace(main))}  ${severityPaint(terminal, severity)(bold(severity))}  ${bold([...types].join(", "))}`,
    paragraph(terminal, main.description, 2),
    evidence && labelled(terminal, "evidence", evidence),
    wasted && labelled(terminal, "wasted", wasted),
    labelled(terminal, "where", context.filter(Boolean).join(" · "), dim),
    ...shown.map((other) => labelled(terminal, "also", describeExample(other.main))),
    advice && labelled(terminal, "advice", advice, green),
    hidden > 0 && labelled(terminal, "more", `--findings lists ${counted(hidden, "other episode")}`, dim),
  ]
    .filter(Boolean)
    .join("\n");
}

function describeExample(finding: ScannedFinding): string {
  return `${describePlace(finding)}${finding.run === undefined ? "" : ` (run ${finding.run})`} ${finding.description}`;
}

/** The evidence that the description has not given already. */
function evidenceLine({ evidence, description }: ScannedFinding, related: readonly ScannedFinding[]): string {
  const error = related.map((finding) => finding.evidence.error).find(Boolean);
  return Object.entries(error && !evidence.error ? { ...evidence, error } : evidence)
    .filter(([, value]) => ![value].flat().every((item) => appearsIn(description, item)))
    .map(([name, value]) => `${name}: ${cut(typeof value === "string" ? value : JSON.stringify(value), 160)}`)
    .join(" · ");
}

function appearsIn(description: string, value: unknown): boolean {
  if (typeof value === "number") return description.split(/[^\d.]+|\.(?!\d)/).includes(String(value));
  return value === "{}" || value === false || description.includes(String(value));
}
