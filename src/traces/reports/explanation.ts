import type { Settings } from "../../core/config/settings.js";
import type { Detector } from "../../core/detectors/detector.js";
import { formatDuration } from "../../core/events/duration.js";
import { isObject } from "../../core/events/json.js";
import { type Cell, paragraph, severityPaint, type Terminal, table } from "./terminal.js";

interface OptionRow {
  key: string;
  value: string;
  description: string;
}

const DURATION_KEYS = ["facts.patientGap", "facts.maxWait", "expectEvery"];

/** Every config key that tunes a detector, with its value under `settings`. */
export function optionRows(detector: Detector, settings: Settings, describeKey: (key: string) => string): OptionRow[] {
  const shared = (detector.reads ?? []).map((key) => {
    const value = key
      .split(".")
      .reduce<unknown>((block, name) => (isObject(block) ? block[name] : undefined), settings);
    return { key, value: show(value, DURATION_KEYS.includes(key)), description: describeKey(key) };
  });
  const own = Object.entries(detector.options ?? {}).map(([name, spec]) => ({
    key: `detectors.${detector.id}.${name}`,
    value: show(settings.detectors[detector.id]?.[name] ?? spec.default, spec.unit === "duration"),
    description: spec.description,
  }));
  return [...shared, ...own];
}

function show(value: unknown, isDuration: boolean): string {
  if (typeof value === "number" && isDuration) return formatDuration(value);
  return (Array.isArray(value) ? value.join(", ") : String(value ?? "")) || "none";
}

export function renderExplanation(
  detector: Detector,
  settings: Settings,
  options: OptionRow[],
  terminal: Terminal,
): string {
  const { bold, dim, cyan } = terminal.colors;
  const own = settings.detectors[detector.id];
  const severity = own?.severity ?? detector.severity;
  const state = own?.enabled === false || !settings.health.enabled ? "  (switched off in your config)" : "";
  const section = (title: string, text = ""): string => `${bold(title)}\n${paragraph(terminal, text, 2)}`;
  const optionLines = options.map(
    ({ key, value, description }) =>
      `  ${cyan(key)}: ${paragraph({ ...terminal, width: undefined }, value, 0)}\n${paragraph(terminal, description, 4, dim)}`,
  );
  const common = `Like every detector, it takes enabled, severity and action under detectors.${detector.id}.`;
  return `${[
    `${bold(detector.id)}  ${severityPaint(terminal, severity)(severity)}${state}\n${paragraph(terminal, `${detector.summary}.`, 2)}`,
    section("Fires when", detector.rule),
    section("What to do", detector.advice),
    section("It can be wrong when", detector.wrongWhen),
    [bold("Options"), ...optionLines, paragraph(terminal, common, 2)].join("\n"),
  ].join("\n\n")}\n`;
}

export function renderDetectorList(detectors: readonly Detector[], terminal: Terminal): string {
  const rows = detectors.map(({ id, severity, summary }): Cell[] => [
    { text: id, paint: terminal.colors.bold },
    { text: severity, paint: severityPaint(terminal, severity) },
    summary,
  ]);
  return `${table(rows, 0)}\n\nDetectors judge behaviour, not whether an answer is right. For one rule: telltale explain stuck\n`;
}
