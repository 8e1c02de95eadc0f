export interface ConfigIssue {
  /** The keys that lead to the mistake, as they were written. */
  path: (string | number)[];
  message: string;
  /** The file that the config came from, if any. */
  source?: string;
  line?: number;
}

/** A config that cannot be used. The message has a line for each mistake, with its key and the fix. */
export class ConfigError extends Error {
  override readonly name = "ConfigError";
  readonly issues: ConfigIssue[];

  constructor(issues: ConfigIssue[]) {
    super(issues.map(describeIssue).join("\n"));
    this.issues = issues;
  }
}

function describeIssue({ path, message, source, line }: ConfigIssue): string {
  const place = source === undefined ? "" : `${source}${line === undefined ? "" : `:${line}`}: `;
  return `${place}${path.length > 0 ? `${path.join(".")} ` : ""}${message}`;
}
