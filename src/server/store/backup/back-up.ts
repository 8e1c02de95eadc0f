import type { Readable } from "node:stream";
import { readVersion } from "../migrate.js";
import { StoreError } from "../store.js";
import { type Part, writeBackup } from "./backup-file.js";
import { type Contents, dataTables } from "./contents.js";
import { loadAccess } from "./load-access.js";

/** Gives `save` the bytes of a backup of the store as it is now. Servers may go on writing to it. */
export async function backUp(location: string, save: (bytes: Readable) => Promise<void>): Promise<Contents> {
  return (await loadAccess(location)).withSource(location, async (store) => {
    const { label, queries } = store;
    const schema = await readVersion(store, queries);
    if (schema === 0) throw new StoreError(`${label} has nothing to back up: no server has used it.`);
    const contents: Contents = { createdAt: new Date().toISOString(), rows: {} };

    async function* readParts(): AsyncGenerator<Part> {
      for (const table of await dataTables(store, queries)) {
        yield { table, lastSeq: await store.lastSeq(table) };
        contents.rows[table] = 0;
        for await (const rows of store.rows(table)) {
          contents.rows[table] += rows.length;
          yield { rows };
        }
      }
    }
    const parts = readParts();
    // If saving fails, the reading must be over before the store is closed.
    await save(writeBackup({ schema, createdAt: contents.createdAt }, parts)).finally(() => parts.return(undefined));
    return contents;
  });
}
