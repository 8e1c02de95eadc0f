import type { Json, JsonObject } from "../../../../core/events/json.js";
import { asObject, unquoted } from "../../fields.js";
import type { DatabaseForm } from "../../format.js";

/** Gives each session of `opencode.db` and then its messages, in the shapes that `opencode export` has for them. */
export const opencodeDatabase: DatabaseForm = {
  tables: ["session", "message", "part"],
  *records(query, since): Generator<{ value: Json; path: string }> {
    const sessions = [
      ...query("SELECT id, parent_id, directory FROM session WHERE time_updated >= ? ORDER BY time_created", since),
    ];
    const hasNewerTable = [...query("SELECT name FROM sqlite_master WHERE name = 'session_message'")].length > 0;
    for (const session of sessions as { id: string; parent_id: string | null; directory: string }[]) {
      const { id, parent_id: parentID, directory } = session;
      yield { value: { info: { id, parentID, directory }, messages: [] }, path: id };
      const messages = [...query("SELECT id, data FROM message WHERE session_id = ? ORDER BY time_created, id", id)];
      for (const message of messages) {
        const parts = Array.from(
          query("SELECT id, data FROM part WHERE message_id = ? ORDER BY id", message.id),
          dataOf,
        );
        yield { value: { info: { ...dataOf(message), sessionID: id }, parts }, path: `${id}.${message.id}` };
      }
      // A session that is kept only in the newer table is not understood, and the reader reports its calls.
      if (messages.length > 0 || !hasNewerTable) continue;
      for (const row of query("SELECT id, data FROM session_message WHERE session_id = ? ORDER BY seq", id)) {
        yield { value: { unknown: dataOf(row) }, path: `${id}.${row.id}` };
      }
    }
  },
};

function dataOf({ id, data }: Record<string, unknown>): JsonObject {
  const fields = asObject(unquoted(data as Json));
  if (fields === undefined) throw new SyntaxError(`the row ${id} holds no valid JSON`);
  return { ...fields, id: String(id) };
}
