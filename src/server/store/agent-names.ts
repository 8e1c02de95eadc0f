import type { AgentChanges } from "./database.js";
import { fromBody, fromText, HASHED } from "./rows/columns.js";

export interface NameColumns {
  name: string;
  body: string | null;
}

/** What to select from `agents` for `nameOf`. The record is read only where the column has a long name's hash. */
export const NAME_COLUMNS = `name, case when substr(name, 1, ${HASHED.length}) = '${HASHED}' then body end as body`;

export function nameOf({ name, body }: NameColumns): string {
  return body === null ? fromText(name) : fromBody<{ name: string }>(body).name;
}

export type RevisionRow = NameColumns & { revision: string };

export const SELECT_REVISIONS = `select revision, ${NAME_COLUMNS} from agents`;

export function toRevisions(rows: readonly RevisionRow[]): AgentChanges {
  return new Map(rows.map((row) => [nameOf(row), fromText(row.revision)]));
}
