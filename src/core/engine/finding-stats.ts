import type { Finding, FindingStats } from "../events/finding.js";
import type { Rules } from "./rules.js";

export function emptyStats(): FindingStats {
  return { total: 0, bySeverity: { high: 0, medium: 0, low: 0 }, byType: {} };
}

export function countFinding(stats: FindingStats, { type, severity }: Finding, rules: Rules, change = 1): void {
  const count = Object.hasOwn(stats.byType, type) ? (stats.byType[type]?.count ?? 0) : 0;
  if (count + change < 0) return;
  stats.total += change;
  stats.bySeverity[severity] += change;
  stats.byType[type] = { count: count + change, description: rules.detectors.get(type)?.detector.summary ?? type };
}
