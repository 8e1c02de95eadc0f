import type { Revisions } from "../agent-watcher.js";
import { fromBody, fromText, HASHED } from "./columns.js";

// The `name` column holds only the hash of a very long name, so such a name is read from the agent's record.

export interface NameColumns {
  name: string;
  body: string | null;
}

/** What to select from `agents` for `nameOf`. */
export const NAME_COLUMNS = `name, case when substr(name, 1, ${HASHED.length}) = '${HASHED}' then body end as body`;

export function nameOf({ name, body }: NameColumns): string {
  return body === null ? fromText(name) : fromBody<{ name: string }>(body).name;
}

export type RevisionRow = NameColumns & { revision: string };

export const SELECT_REVISIONS = `select revision, ${NAME_COLUMNS} from agents`;

export function toRevisions(rows: readonly RevisionRow[]): Revisions {
  return new Map(rows.map((row) => [nameOf(row), fromText(row.revision)]));
}
