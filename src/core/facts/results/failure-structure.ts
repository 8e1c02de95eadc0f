import { isObject, type Json, type JsonObject, parseEmbeddedJson } from "../../events/json.js";
import { readNumber } from "../../events/spelling.js";

/** What the fields of a structured result say. */
export interface Structure {
  failed?: boolean;
  exitCode?: number;
  /** What the tool printed, without the structure around it. */
  text?: string;
  /** The count in a tally such as `{ "passed": 4, "failed": 2 }`. */
  failures?: number;
}

const EXIT_FIELDS = ["exitCode", "exit_code", "returncode", "returnCode", "return_code"];
const STATUS_FIELDS = ["status", "statusCode", "status_code", "httpStatus", "http_status"];
const COMPLAINT_FIELDS = ["status", "code", "message", "reason", "detail"];
const TEXT_FIELDS = ["stdout", "stderr", "output"];
/** Most JSON text says nothing about failure, and this test is far cheaper than parsing it. */
const STATUS_FIELD_HINT =
  /"(?:errors?|is_?[eE]rror|ok|success|exit_?[cC]ode|return_?[cC]ode|stdout|passed"|code"\s?:\s?[45]\d\d|(?:http_?)?[sS]tatus(?:_?[cC]ode)?"\s?:\s?"?(?:[45]\d\d|error|fail)|type"\s?:\s?"text)/;

export function outputText(output: unknown): string | undefined {
  return output === undefined || typeof output === "string" ? output : JSON.stringify(output);
}

export function readStructure(output: Json | undefined): Structure {
  if (typeof output !== "string") return readValue(output);
  if (!/^\s{0,8}(?:\{\s*"|\[\s*[[{"\]])/.test(output)) return { text: output };
  if (!STATUS_FIELD_HINT.test(output)) return output.length > 2 && /[\]}]\s?$/.test(output) ? {} : { text: output };
  const parsed = parseEmbeddedJson(output);
  return parsed === undefined ? { text: output } : readValue(parsed);
}

function readValue(output: Json | undefined): Structure {
  if (Array.isArray(output)) return { text: partsText(output) };
  if (!isObject(output)) return {};
  const printed = TEXT_FIELDS.map((field) => output[field]).filter((value) => typeof value === "string");
  return {
    failed: failedByFields(output),
    exitCode: firstNumber(output, EXIT_FIELDS),
    failures: output.passed === undefined ? undefined : firstNumber(output, ["failed", "failures"]),
    text: printed.length > 0 ? printed.filter(Boolean).join("\n") : partsText(output.content),
  };
}

function failedByFields(fields: JsonObject): boolean | undefined {
  const isError = fields.isError ?? fields.is_error;
  const ok = fields.ok ?? fields.success;
  if (isError === true || ok === false || isFilled(fields.error)) return true;
  const status = firstNumber(fields, STATUS_FIELDS);
  if (fields.status === "error" || (status !== undefined && status >= 400 && status < 600)) return true;
  if (isBareComplaint(fields)) return true;
  // Beside data, a list of errors is a report, as from a linter.
  if (isFilled(fields.errors) && Object.keys(fields).every((key) => key === "errors" || fields[key] === null)) {
    return typeof fields.errors !== "number";
  }
  return isError === false || ok === true ? false : undefined;
}

/** Beside a record's own fields, `status: "failed"` or a code tells of a job or a payment, and not of the call. */
function isBareComplaint(fields: JsonObject): boolean {
  const code = firstNumber(fields, ["code"]) ?? 0;
  const reason = fields.message ?? fields.reason ?? fields.detail;
  const complains = fields.status === "failed" || fields.status === "failure" || (code >= 400 && code < 600);
  return complains && reason !== undefined && Object.keys(fields).every((key) => COMPLAINT_FIELDS.includes(key));
}

/** A number is a count or a measurement here, as in `{ "error": 0.02 }`. */
function isFilled(value: Json | undefined): boolean {
  if (typeof value === "string") return value.trim() !== "" && !/^(?:none|null|false|ok)$/i.test(value);
  return value === true || (typeof value === "object" && value !== null && Object.keys(value).length > 0);
}

function firstNumber(fields: JsonObject, names: readonly string[]): number | undefined {
  for (const name of names) {
    const number = fields[name] === undefined ? undefined : readNumber(fields[name]);
    if (number !== undefined) return number;
  }
  return undefined;
}

function partsText(parts: Json | undefined): string | undefined {
  if (!Array.isArray(parts)) return undefined;
  const texts = parts.flatMap((part) => (isObject(part) && part.type === "text" ? [part.text] : []));
  return texts.length > 0 ? texts.join("\n") : undefined;
}
