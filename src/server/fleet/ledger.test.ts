import Sqlite from "better-sqlite3";
import { expect, test, vi } from "vitest";
import { fleetWith } from "../../../test/fleet.js";
import { untilDrafting } from "../../../test/sqlite-drafts.js";
import { StoreError } from "../store/store.js";

async function drafting() {
  const world = await fleetWith();
  await world.send("bot", [{ type: "heartbeat" }]);
  await untilDrafting(world.store);
  const types = async () =>
    (await world.store.listEntries({ agent: "bot", run: "r", keep: "oldest", limit: 9 })).map(({ type }) => type);
  return { ...world, types };
}

test("a batch that has to run again is not overtaken by its agent's next ones", async () => {
  const { send, database, types } = await drafting();
  const other = new Sqlite(database).exec("begin immediate");
  const sent = ["run_start", "compaction", "run_end"].map((type) => send("bot", [{ type, run: "r" }]));
  setTimeout(() => other.exec("commit").close(), 100);
  await Promise.all(sent);
  expect(await types()).toEqual(["run_start", "compaction", "run_end"]);
});

test("those that waited behind a batch that the store failed fail with it, and later ones do not", async () => {
  const { send, store, types } = await drafting();
  vi.spyOn(store, "repeatableTransaction").mockRejectedValueOnce(new StoreError("The disk is full."));
  const sent = await Promise.allSettled(["run_start", "run_end"].map((type) => send("bot", [{ type, run: "r" }])));
  expect(sent).toMatchObject(Array(2).fill({ reason: { message: "The disk is full." } }));
  await send("bot", [{ type: "run_start", run: "r" }]);
  expect(await types()).toEqual(["run_start"]);
});
