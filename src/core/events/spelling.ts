import { closest, distance } from "fastest-levenshtein";

export function snakeCase(name: string): string {
  return name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
}

/** What is left of a name without its case and separators: `stuck_threshold` and `stuckThreshold` agree. */
export function bareName(name: string): string {
  return name
    .normalize("NFKC")
    .replace(/[-_\s.]/g, "")
    .toLowerCase();
}

export function nearest(name: string, choices: readonly string[]): string | undefined {
  const bareChoices = choices.map(bareName);
  return choices[bareChoices.indexOf(closest(bareName(name.slice(0, 100)), bareChoices))];
}

/** The choice that `name` is probably a misspelling of. */
export function nearMiss(name: string, choices: readonly string[]): string | undefined {
  const choice = nearest(name, choices);
  if (choice === undefined) return undefined;
  return distance(bareName(name.slice(0, 100)), bareName(choice)) <= (choice.length > 6 ? 2 : 1) ? choice : undefined;
}

/** The number that a value is or spells, as in `3` or `"3"`. */
export function readNumber(value: unknown): number | undefined {
  const number = typeof value === "string" && /^\s*[-+]?[\d.]+(?:e[-+]?\d+)?\s*$/i.test(value) ? Number(value) : value;
  return typeof number === "number" && Number.isFinite(number) ? number : undefined;
}

/** The boolean that a value is or spells, as in `true`, `"True"`, `"yes"`, `"on"` or `1`. */
export function readBoolean(value: unknown): boolean | undefined {
  if (typeof value === "boolean") return value;
  if (typeof value !== "string" && typeof value !== "number") return undefined;
  const word = String(value).trim().toLowerCase();
  if (word === "true" || word === "yes" || word === "on" || word === "1") return true;
  return word === "false" || word === "no" || word === "off" || word === "0" ? false : undefined;
}
