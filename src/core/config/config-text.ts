import { type Document, isMap, isNode, isScalar, isSeq } from "yaml";
import { isObject } from "../events/json.js";
import { messageOf } from "../events/printable.js";
import { readDocument } from "./config-document.js";
import { ConfigError, type ConfigIssue } from "./config-error.js";
import type { DetectorSpec } from "./option-spec.js";
import { type CheckedConfig, parseConfig } from "./parse-config.js";
import { sameName } from "./respell.js";

export type Environment = Record<string, string | undefined>;

const VARIABLE = /\$(\$?)\{([A-Za-z_]\w*)(?::-([^}]*))?\}/g;

/** Reads a YAML or JSON config, expands `${VAR}`, and names the line of each mistake. */
export function parseConfigText(
  text: string,
  source: string,
  detectors: readonly DetectorSpec[],
  env: Environment,
): CheckedConfig {
  return checkText(text, source, env, (input) => parseConfig(input, detectors));
}

/** Reads any YAML or JSON file of settings. Each issue of a `ConfigError` from `check` is given its line. */
export function checkText<Checked>(
  text: string,
  source: string,
  env: Environment,
  check: (input: unknown) => Checked,
): Checked {
  const { document, lineAt } = readDocument(text, source);
  try {
    const issues: ConfigIssue[] = [];
    const expanded = expand(document.toJS(), env, issues, []);
    if (issues.length > 0) throw new ConfigError(issues);
    return check(expanded);
  } catch (error) {
    const issues = error instanceof ConfigError ? error.issues : [{ path: [], message: messageOf(error) }];
    const placed = issues.map((issue) => ({
      ...issue,
      source,
      line: lineAt(offsetOf(document, issue.path)),
    }));
    throw new ConfigError(placed.sort((one, other) => one.line - other.line));
  }
}

/** Expands variables after parsing, so that their values can never add keys. It also notes text that was misread. */
function expand(value: unknown, env: Environment, issues: ConfigIssue[], path: ConfigIssue["path"]): unknown {
  if ([path.at(-1), value].some((text) => typeof text === "string" && text.includes("\ufffd"))) {
    issues.push({ path, message: "has a character that is not UTF-8; save the file as UTF-8" });
  }
  if (Array.isArray(value)) return value.map((item, index) => expand(item, env, issues, [...path, index]));
  if (isObject(value)) {
    return Object.fromEntries(
      Object.entries(value).map(([key, field]) => [key, expand(field, env, issues, [...path, key])]),
    );
  }
  if (typeof value !== "string") return value;
  return value.replace(VARIABLE, (reference, escaped: string, name: string, fallback: string | undefined) => {
    if (escaped) return reference.slice(1);
    const set = typeof env[name] === "string" ? env[name] : undefined;
    const found = fallback === undefined ? set : set || fallback;
    if (found === undefined) issues.push({ path, message: `uses \${${name}}, which is not set in the environment` });
    return found ?? "";
  });
}

/** The offset of the path's last key that the document has. */
function offsetOf(document: Document, path: ConfigIssue["path"]): number {
  let node: unknown = document.contents;
  let offset = 0;
  for (const key of path) {
    let marker: unknown;
    if (isMap(node)) {
      const named = (same: (one: string, other: string) => boolean) => (item: { key: unknown }) =>
        isScalar(item.key) && same(String(item.key.value), String(key));
      const pair = node.items.find(named(Object.is)) ?? node.items.find(named(sameName));
      marker = pair?.key;
      node = pair?.value;
    } else {
      node = isSeq(node) ? node.items[Number(key)] : undefined;
      marker = node;
    }
    if (isNode(marker)) offset = marker.range?.[0] ?? offset;
  }
  return offset;
}
