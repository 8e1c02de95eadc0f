import { decompress } from "fzstd";
import { unquoted } from "../../fields.js";
import type { DatabaseForm } from "../../format.js";

/** OpenClaw's database has a row for each line of a session's file. It compresses the long ones. */
export const openclawDatabase: DatabaseForm = {
  tables: ["transcript_events"],
  *records(query, since) {
    const sql =
      "SELECT session_id FROM transcript_events GROUP BY session_id HAVING max(created_at) >= ? ORDER BY min(created_at)";
    for (const { session_id: id } of [...query(sql, since)]) {
      for (const row of query("SELECT * FROM transcript_events WHERE session_id = ? ORDER BY seq", id)) {
        const json = row.event_zstd instanceof Uint8Array ? Buffer.from(decompress(row.event_zstd)) : row.event_json;
        const value = unquoted(String(json));
        if (typeof value !== "object") throw new SyntaxError(`row ${row.seq} of the session ${id} holds no valid JSON`);
        yield { value, path: `${id}[${row.seq}]` };
      }
    }
  },
};
