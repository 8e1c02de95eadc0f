import { createHash } from "node:crypto";
import { isAbsolute, relative, resolve, sep } from "node:path";
import { pathToFileURL } from "node:url";
import { type CheckedConfig, settingsFor } from "../../core/config/parse-config.js";
import { BUILT_IN_DETECTORS, detectorById } from "../../core/detectors/built-in.js";
import type { Detector } from "../../core/detectors/detector.js";
import { counted, cut } from "../../core/events/excerpt.js";
import type { Severity } from "../../core/events/finding.js";
import { printable } from "../../core/events/printable.js";
import { maskSecrets } from "../../core/events/secrets/secrets.js";
import type { Diagnostic } from "../readers/consumer.js";
import type { Place } from "../readers/format.js";
import type { ScannedFinding, ScanResult } from "../scan/result.js";

interface SarifOptions {
  /** Telltale's version. */
  version: string;
  /** The folder that paths are relative to. */
  root: string;
  /** Under `capture: none`, results quote nothing from the trace. */
  config: CheckedConfig;
}

const LEVELS: Record<Severity, string> = { high: "error", medium: "warning", low: "note" };
const PROBLEM_SEVERITIES: Record<Severity, string> = { high: "error", medium: "warning", low: "recommendation" };
/** GitHub refuses a log that goes beyond these. */
const MAX_RESULTS = 25_000;
const MAX_DESCRIPTION_CHARS = 1024;

/** A scan as a SARIF 2.1.0 log, with what GitHub code scanning requires. */
export function sarifLog(scan: ScanResult, { version, root, config }: SarifOptions): object {
  const { findings, problems, warnings, notChecked } = scan;
  const notification = (level: string, text: string): object => ({ level, message: messageOf(text) });
  const located = (level: string, diagnostic: Diagnostic): object => ({
    ...notification(level, diagnostic.message),
    locations: [locationOf(diagnostic, root)],
  });
  const overflow = `Only the worst ${MAX_RESULTS} of ${findings.length} findings are listed.`;
  const toolExecutionNotifications = [
    ...problems.map((problem) => located("error", problem)),
    ...warnings.map((warning) => located("warning", warning)),
    ...(findings.length > MAX_RESULTS ? [notification("warning", overflow)] : []),
    ...notChecked.map(({ type, runs, reason }) =>
      notification("note", `${type} was not checked in ${counted(runs, "run")}: ${reason}.`),
    ),
  ];
  const run = {
    tool: { driver: { name: "Telltale", version, rules: BUILT_IN_DETECTORS.map(ruleOf) } },
    invocations: [{ executionSuccessful: problems.length === 0, toolExecutionNotifications }],
    results: findings.slice(0, MAX_RESULTS).map((finding) => resultOf(asCaptured(finding, config), root)),
  };
  return { $schema: "https://json.schemastore.org/sarif-2.1.0.json", version: "2.1.0", runs: [run] };
}

function ruleOf({ id, severity, summary, rule = summary, advice, wrongWhen }: Detector): object {
  const parts = Object.entries({ "Fires when": rule, "What to do": advice, "It can be wrong when": wrongWhen });
  const help = (emphasis: string): string =>
    parts.flatMap(([title, text]) => (text ? [`${emphasis}${title}:${emphasis} ${text}`] : [])).join("\n\n");
  return {
    id,
    shortDescription: { text: cut(summary, MAX_DESCRIPTION_CHARS) },
    fullDescription: { text: cut(rule, MAX_DESCRIPTION_CHARS) },
    help: { text: help(""), markdown: help("**") },
    defaultConfiguration: { level: LEVELS[severity] },
    properties: { tags: ["reliability", "ai-agent"], "problem.severity": PROBLEM_SEVERITIES[severity] },
  };
}

function asCaptured(finding: ScannedFinding, config: CheckedConfig): ScannedFinding {
  if (settingsFor(config, finding.agent).capture !== "none") return finding;
  return { ...finding, description: `${detectorById(finding.type)?.summary}.`, evidence: {} };
}

function resultOf(finding: ScannedFinding, root: string): object {
  const { id, type, severity, description, step, steps, count, evidence, source } = finding;
  const agent = maskSecrets(finding.agent);
  const run = finding.run && maskSecrets(finding.run);
  const where = [`Agent ${agent}`, run !== undefined && `run ${run}`, step !== undefined && `step ${step}`];
  // The fingerprint leaves out the line and the count, so that an alert stays the same while its trace grows.
  const fingerprint = createHash("sha256").update(`${uriOf(source, root)} ${type} ${id}`);
  return {
    ruleId: type,
    ruleIndex: BUILT_IN_DETECTORS.findIndex((detector) => detector.id === type),
    level: LEVELS[severity],
    message: messageOf(`${description} ${where.filter(Boolean).join(", ")}.`),
    locations: [locationOf(finding, root)],
    partialFingerprints: { primaryLocationLineHash: `${fingerprint.digest("hex").slice(0, 16)}:1` },
    properties: { agent, run, step, steps, count, evidence },
  };
}

/** In a SARIF message, brackets make links and braces make placeholders. */
function messageOf(text: string): object {
  return {
    text: printable(text)
      .replace(/[\\[\]]/g, "\\$&")
      .replace(/[{}]/g, "$&$&"),
  };
}

/** GitHub needs a line, also for a binary file. */
function locationOf({ source, line = 1, path }: { source: string } & Place, root: string): object {
  return {
    physicalLocation: { artifactLocation: { uri: uriOf(source, root) }, region: { startLine: line } },
    logicalLocations: path === undefined ? undefined : [{ fullyQualifiedName: path }],
  };
}

function uriOf(source: string, root: string): string {
  if (source === "-") return "stdin";
  const path = relative(root, resolve(root, source));
  // On Windows, no relative path leads to another drive.
  return isAbsolute(path) ? pathToFileURL(path).href : path.split(sep).map(encodeURIComponent).join("/") || ".";
}
