import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { afterEach, beforeEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { type Store, StoreError } from "../src/server/store/store.js";
import {
  agentRecord,
  delivery,
  entry,
  finding,
  heldSpan,
  incidentRow,
  label,
  notice,
  runRow,
  saveAgent,
  scorePoint,
  silenceRow,
  snapshot,
  times,
} from "./store-rows.js";

const ALL = { limit: 100_000 };
const pluck = (rows, key) => (rows.items ?? rows).map((row) => row[key]);

/** What every store must do. `openReplicas` gives two handles on one new, empty database. */
export function storeContract(openReplicas: () => Promise<[Store, Store]>): void {
  let store: Store;
  let replica: Store;
  beforeEach(async () => {
    [store, replica] = await openReplicas();
  });
  afterEach(() => Promise.all([store.close(), replica.close()]));

  const write = (method, ...args) => store.transaction((tx) => tx[method](...args));
  const knownIds = async (agent, ids) => new Set((await write("knownEvents", agent, ids)).keys());
  const entries = (query = {}) => replica.listEntries({ agent: "a", keep: "oldest", ...ALL, ...query });
  const claim = (from, fields = {}) =>
    from.claimDeliveries({ now: 10, leaseUntil: 50, perDestination: 10, except: [], ...fields });
  const claimedIds = async (from, fields = {}) => (await claim(from, fields)).map((taken) => taken.delivery.id);

  const fill = (agent, text = "x") =>
    store.transaction(async (tx) => {
      await tx.saveAgent(agentRecord(agent, { revision: text }), snapshot(agent, text));
      await tx.addEntries([entry({ agent, run: text, type: text, eventId: text, data: { [text]: text } })]);
      await tx.saveRuns([runRow(text, { agent, session: text, parent: text })]);
      await tx.saveFindings([finding(text, { agent, run: text, type: text })], 10);
      const sending = delivery(agent, agent, { destination: text, reason: text });
      await tx.addNotices([notice(agent, { agent, type: text })], [sending]);
      await tx.addScorePoint(scorePoint(10, { agent }));
    });
  const holdings = async (agent) => [
    Number((await replica.getAgent(agent)) !== undefined),
    Number((await replica.getSnapshot(agent)) !== undefined),
    (await entries({ agent })).length,
    (await replica.listRuns({ agent, ...ALL })).items.length,
    (await replica.listFindings({ agent, ...ALL })).items.length,
    (await replica.listNotices({ agent, ...ALL })).items.length,
    (await replica.listScores(agent, ALL)).length,
  ];

  describe("triggers", () => {
    const queued = (id, agent = "a", attempts = 0) => ({
      agent,
      id,
      attempts,
      trigger: { trigger_id: id, trigger_type: "http", payload: { text: "\0\ud800" } },
    });

    test("come oldest first for each agent, and one that is saved again keeps its place", async () => {
      for (const each of [queued("z"), queued("x", "b"), queued("y"), queued("z", "a", 1)])
        await write("saveTrigger", each);
      expect(await replica.nextTrigger("a", [])).toEqual(queued("z", "a", 1));
      expect(await replica.nextTrigger("a", ["z"])).toEqual(queued("y"));
      expect(await replica.nextTrigger("a", ["y", "z"])).toBeUndefined();
      expect([await write("deleteTrigger", "a", "z"), await write("deleteTrigger", "a", "z")]).toEqual([true, false]);
      await write("saveTrigger", queued("z"));
      expect(await replica.nextTrigger("a", [])).toEqual(queued("y"));
    });

    test("leave receipts, which go when they are over, or with their agent", async () => {
      const receipts = [
        { agent: "a", id: "over", keptUntil: 10 },
        { agent: "a", id: "k", keptUntil: 30 },
        { agent: "b", id: "k", keptUntil: 30 },
      ];
      for (const receipt of [{ ...receipts[1], keptUntil: 10 }, ...receipts]) await write("saveReceipt", receipt);
      await store.prune(20);
      await write("deleteAgent", "b");
      const kept = await Promise.all(receipts.map(({ agent, id }) => replica.getReceipt(agent, id)));
      expect(kept).toEqual([undefined, receipts[1], undefined]);
    });

    test("outlast pruning, and go with their agent", async () => {
      for (const agent of ["a", "b"]) await write("saveTrigger", queued("x", agent));
      await store.prune(1e15);
      await write("deleteAgent", "a");
      expect([await replica.nextTrigger("a", []), await replica.nextTrigger("b", [])]).toEqual([
        undefined,
        queued("x", "b"),
      ]);
    });
  });

  describe("incidents, labels and silences", () => {
    const listed = async (filter = {}) =>
      (await replica.listIncidents({ ...ALL, ...filter })).items.map(({ incident }) => incident.id);

    test("an incident is replaced, and is listed by when it was last seen", async () => {
      const rows = [incidentRow("1", { at: 30 }), incidentRow("2", { at: 20, state: "acknowledged" })];
      await write("saveIncidents", [incidentRow("1", { at: 5, state: "resolved" }), incidentRow("3", { agent: "b" })]);
      await write("saveIncidents", rows);
      expect(await replica.getIncident("1")).toEqual(rows[0]);
      expect(await write("getIncidents", "a", ["2", "3"])).toEqual([rows[1]]);
      expect(await listed()).toEqual(["1", "2", "3"]);
      expect(await listed({ agent: "a", states: ["open", "resolved"] })).toEqual(["1"]);
      expect(await listed({ since: 20, until: 30 })).toEqual(["2"]);
      expect(await listed({ cursor: (await replica.listIncidents({ limit: 1 })).next })).toEqual(["2", "3"]);
    });

    test("findings are listed by their incident", async () => {
      await write("saveFindings", [finding("f", { incident: "1" }), finding("g", { incident: "2" }), finding("h")], 10);
      expect(pluck(await replica.listFindings({ incident: "1", ...ALL }), "id")).toEqual(["f"]);
    });

    test("pruning takes only incidents that were resolved long ago, and the rest go with their agent", async () => {
      const states = ["open", "acknowledged", "resolved"].map((state) => incidentRow(state, { state }));
      const others = [incidentRow("new", { state: "resolved", receivedAt: 60 }), incidentRow("b", { agent: "b" })];
      await write("saveIncidents", [...states, ...others]);
      for (const agent of ["a", "b"]) await write("saveLabels", agent, [label("r", { agent })], 10, 5);
      await store.prune(50);
      expect((await listed()).sort()).toEqual(["acknowledged", "b", "new", "open"]);
      expect(pluck(await replica.listLabels(ALL), "agent")).toEqual(["b", "a"]);
      await write("deleteAgent", "a");
      expect([await listed(), pluck(await replica.listLabels(ALL), "agent")]).toEqual([["b"], ["b"]]);
    });

    test("an agent keeps its latest labels, one for each run and incident", async () => {
      await write("saveLabels", "b", [label("other", { agent: "b" })], 1, 3);
      await write("saveLabels", "a", [label("1"), label("2"), label("3")], 10, 3);
      await write("saveLabels", "a", [label("1"), label("4")], 20, 3);
      expect(pluck(await replica.listLabels({ agent: "a", ...ALL }), "run")).toEqual(["4", "1", "3"]);
      expect(pluck(await replica.listLabels({ agent: "b", ...ALL }), "run")).toEqual(["other"]);
    });

    test("a silence that is saved again gets a higher number, and is listed for as long as it is kept", async () => {
      for (const row of [silenceRow("1", 50), silenceRow("2")]) await write("saveSilence", row);
      const [, { seq }] = await replica.listSilences(49);
      await write("saveSilence", silenceRow("2", 100, { ended: {} }));
      const kept = await write("lockSilences", 50);
      expect(kept).toMatchObject([{ silence: { id: "2" }, ended: {} }]);
      expect(kept[0].seq).toBeGreaterThan(seq);
      await store.prune(60);
      expect(await replica.listSilences(0)).toEqual(kept);
    });
  });

  describe("slices and feedback", () => {
    const valuesOf = async (field, agent = "a") => pluck(await replica.listSliceValues(agent, field, 10), "value");
    const runsIn = async (filter) => pluck(await replica.listRuns({ ...filter, ...ALL }), "run");
    const given = (run, score, time, agent = "a") => ({ agent, run, score, time, receivedAt: 10 });

    test("a run and its findings move when its values change, and a value goes with its last run", async () => {
      await write("saveRuns", [runRow("r", { model: "old" }), runRow("s", { model: "other", startedAt: 5 })]);
      await write("saveFindings", [finding("f", { run: "r" })], 10);
      await store.transaction(async (tx) => {
        await tx.getRuns("a", ["r"]);
        await tx.saveRuns([runRow("r", { model: "new" })]);
      });
      expect([await runsIn({ model: "old" }), await runsIn({ model: "new" })]).toEqual([[], ["r"]]);
      expect(pluck(await replica.listFindings({ model: "new", ...ALL }), "id")).toEqual(["f"]);
      expect(await valuesOf("model")).toEqual(["new", "other"]);
    });

    test("any text is a value or a tag's name", async () => {
      const odd = Array.from({ length: 199 }, (_, n) => String.fromCharCode(0xd800 + ((n * 37) % 1000))).join("");
      await write("saveRuns", [runRow("r", { agent: odd, version: odd, tags: { [odd]: "a'=b" } })]);
      expect(await valuesOf("version", odd)).toEqual([odd]);
      expect([await valuesOf("tags", odd), await valuesOf(`tag ${odd}`, odd)]).toEqual([[odd], ["a'=b"]]);
    });

    test("the runs that have subagents are found together", async () => {
      await write("saveRuns", [runRow("r"), runRow("s"), runRow("t", { agent: "b", parent: "r" })]);
      expect(await replica.findParents(["r", "s", "t"])).toEqual(new Set(["r"]));
    });

    test("the latest feedback counts, in whatever order it comes", async () => {
      await write("saveFeedback", [given("r", 0, 1), given("r", 0.5, 3), given("r", 1, 2), given("s", 0, 1)]);
      expect(Object.fromEntries(await replica.getFeedback("a", ["r", "s", "t"]))).toEqual({ r: 0.5, s: 0 });
    });

    test("they go with their run, or with their agent", async () => {
      const rows = [runRow("old", { version: "1", user: "u" }), runRow("new", { user: "u", receivedAt: 99 })];
      await write("saveRuns", [...rows, runRow("new", { agent: "b", user: "u", receivedAt: 99 })]);
      await write("saveFeedback", [...["old", "new", "never"].map((run) => given(run, 1, 1)), given("new", 1, 1, "b")]);
      await store.prune(50);
      expect([await valuesOf("version"), await valuesOf("user")]).toEqual([[], ["u"]]);
      expect([...(await replica.getFeedback("a", ["old", "new", "never"])).keys()]).toEqual(["new"]);
      await write("deleteAgent", "a");
      expect([await valuesOf("user"), (await replica.getFeedback("a", ["new"])).size]).toEqual([[], 0]);
      expect([await runsIn({ user: "u" }), (await replica.getFeedback("b", ["new"])).size]).toEqual([["new"], 1]);
    });
  });

  describe("transactions", () => {
    test("an error of the work keeps nothing and comes out as it is", async () => {
      const error = new TypeError("mine");
      const failing = store.transaction(async (tx) => {
        await tx.saveAgent(agentRecord("a"), snapshot("a"));
        await tx.addEntries([entry()]);
        throw error;
      });
      await expect(failing).rejects.toBe(error);
      expect(await holdings("a")).toEqual([0, 0, 0, 0, 0, 0, 0]);
      expect(await store.transaction(async () => "result")).toBe("result");
    });

    test("of work that runs at once, only that which throws is undone", async () => {
      const add = (n) =>
        store.transaction(async (tx) => {
          await tx.addEntries([entry({ time: n, eventId: `${n}` })]);
          if (n % 3 === 0) throw n;
          return n;
        });
      const outcomes = await Promise.allSettled(times(40, add));
      expect(outcomes.map(({ value, reason }) => value ?? -reason)).toEqual(times(40, (n) => (n % 3 ? n : -n)));
      const kept = pluck(await entries(), "time").sort((one, other) => one - other);
      expect(kept).toEqual(times(40, Number).filter((n) => n % 3));
      expect(await knownIds("a", ["3", "4"])).toEqual(new Set(["4"]));
    });

    test("a failed statement keeps nothing, even if the work carries on", async () => {
      const failing = store.transaction(async (tx) => {
        await tx.addEntries([entry({ eventId: "1" })]);
        await tx.addEntries([entry({ eventId: "1" })]).catch(() => {});
        await tx.addEntries([entry({ eventId: "2" })]).catch(() => {});
      });
      await expect(failing).rejects.toMatchObject({ name: "StoreError", cause: expect.any(Error) });
      expect(await entries()).toEqual([]);
      await write("addEntries", [entry({ eventId: "1" })]);
      expect(await entries()).toHaveLength(1);
    });

    test("nobody sees work before it commits", async () => {
      await store.transaction(async (tx) => {
        await tx.saveAgent(agentRecord("a"), snapshot("a"));
        expect(await tx.countAgents()).toBe(1);
        expect(await replica.listAgents()).toEqual([]);
      });
      expect(await replica.listAgents()).toEqual([agentRecord("a")]);
    });

    test("a transaction cannot be used after its end", async () => {
      const leaked = await store.transaction(async (tx) => tx);
      await expect(leaked.addEntries([entry()])).rejects.toThrow();
      await expect(leaked.addNotices([notice("n")], [])).rejects.toThrow();
      expect(await entries()).toEqual([]);
    });

    test("replicas lose no update under an agent's or a trace's lock, even of one that does not exist yet", async () => {
      const countInAgent = async (tx) => {
        const count = ((await tx.lockAgent("a"))?.notes.count ?? 0) + 1;
        await sleep(1);
        await tx.saveAgent(agentRecord("a", { notes: { count } }), snapshot("a"));
        await tx.addEntries([entry({ time: count })]);
      };
      const countInTrace = async (tx) => {
        const state = ((await tx.lockTrace("t")).record?.state ?? 0) + 1;
        await sleep(1);
        await tx.saveTrace({ traceId: "t", updatedAt: 1, state });
      };
      const works = [countInAgent, countInTrace];
      await Promise.all(works.flatMap((work) => times(20, (n) => (n % 2 ? store : replica).transaction(work))));
      expect(pluck(await entries(), "time")).toEqual(times(20, (n) => n + 1));
      expect((await write("lockTrace", "t")).record.state).toBe(20);
    });

    test("ids and runs that are asked for together with a lock are read under it", async () => {
      const addOnce = async (tx) => {
        const [, ids, runs] = await Promise.all([
          tx.lockAgent("a"),
          tx.knownEvents("a", ["1"]),
          tx.getRuns("a", ["r"]),
        ]);
        await sleep(20);
        if (ids.size === 0) await tx.addEntries([entry({ eventId: "1" })]);
        await tx.saveRuns([runRow("r")]);
        return ids.size + runs.length;
      };
      const found = await Promise.all(times(6, (n) => (n % 2 ? store : replica).transaction(addOnce)));
      expect(found.sort()).toEqual([0, 2, 2, 2, 2, 2]);
    });

    test("work for one agent commits in the order in which it was asked for", async () => {
      const add = (time) => {
        const agents = [["0", "a"], ["a"], ["a", "b"]][time % 3];
        return store.transaction(async (tx) => {
          await sleep((30 - time) % 4);
          for (const agent of agents) await tx.lockAgent(agent);
          if (time === 7) throw new Error("undo");
          await tx.addEntries([entry({ time })]);
        }, agents);
      };
      await Promise.allSettled(times(30, add));
      expect(pluck(await entries(), "time")).toEqual(times(30, Number).filter((time) => time !== 7));
    });

    test("closing lets work finish, and then every call is a StoreError", async () => {
      const slow = store.transaction((tx) => sleep(10).then(() => tx.addEntries([entry()])));
      await store.close();
      await slow;
      expect(await entries()).toHaveLength(1);
      await expect(store.ping()).rejects.toThrow(StoreError);
      await expect(store.listAgents()).rejects.toThrow(StoreError);
      await replica.ping();
    });
  });

  describe("agents", () => {
    test("the lock gives the record, and a save without a snapshot keeps the last one", async () => {
      expect(await write("lockAgent", "a")).toBeUndefined();
      await saveAgent(store, "a");
      const record = agentRecord("a", { revision: "r2" });
      await write("saveAgent", record, snapshot("a", [2]));
      expect(await write("lockAgent", "a")).toEqual(record);
      await write("saveAgent", record);
      expect(await write("getSnapshot", "a")).toEqual(snapshot("a", [2]));
    });

    test("they are listed by name, and are due longest first", async () => {
      for (const [name, dueAt] of Object.entries({ b: 5.5, a: 7, C: 6, d: 8 })) await saveAgent(store, name, { dueAt });
      expect(pluck(await replica.listAgents(), "name")).toEqual(["C", "a", "b", "d"]);
      expect(await replica.dueAgents(7, 10)).toEqual(["b", "C", "a"]);
      expect(await replica.dueAgents(7, 1)).toEqual(["b"]);
    });

    test("deleting one takes all that is its own and nothing else", async () => {
      await fill("a");
      await fill("b");
      await write("deleteAgent", "a");
      expect(await holdings("a")).toEqual([0, 0, 0, 0, 0, 0, 0]);
      expect(await holdings("b")).toEqual([1, 1, 1, 1, 1, 1, 1]);
      expect(await replica.countDeliveries()).toEqual({ pending: 1, dead: 0 });
    });

    test("listeners on every replica hear of saves and deletions that committed, until they stop", async () => {
      const before = vi.fn();
      replica.subscribe(before);
      await saveAgent(store, "earlier");
      await vi.waitFor(() => expect(before).toHaveBeenCalled(), 20_000);
      const [near, far, stopped] = [[], [], []];
      store.subscribe((agents) => near.push(...agents));
      replica.subscribe((agents) => far.push(...agents));
      replica.subscribe((agents) => stopped.push(...agents))();
      const heard = (names) => vi.waitFor(() => expect([near, far]).toEqual([names, names]), 20_000);

      const undone = store.transaction(async (tx) => {
        await tx.saveAgent(agentRecord("undone"), snapshot("undone"));
        throw new Error("undo");
      });
      await expect(undone).rejects.toThrow("undo");
      await saveAgent(store, "a\0");
      await heard(["a\0"]);
      await saveAgent(replica, "a\0", { revision: "r2" });
      await heard(["a\0", "a\0"]);
      await write("deleteAgent", "earlier");
      await heard(["a\0", "a\0", "earlier"]);
      expect(stopped).toEqual([]);
    });
  });

  describe("leases", () => {
    const HOUR = 3_600_000;
    const take = async (from, holder, names, ms = HOUR) => [...(await from.takeLeases(holder, names, ms))].sort();

    test("one holder has each, and keeps it until it lets go", async () => {
      expect(await take(store, "one", ["x", "y\0", "x"])).toEqual(["x", "y\0"]);
      expect(await take(replica, "two", ["x", "y\0", "z"])).toEqual(["z"]);
      await replica.releaseLeases("two", ["x"]);
      await replica.releaseLeases("one", ["y\0"]);
      expect([await write("holdsLease", "one", "y\0"), await write("holdsLease", "two", "x")]).toEqual([false, false]);
      expect(await take(replica, "two", ["x", "y\0"])).toEqual(["y\0"]);
      expect(await take(store, "one", ["x", "y\0"])).toEqual(["x"]);
      expect(await write("holdsLease", "one", "x")).toBe(true);
      await expect(take(store, "one", ["x"], 0)).rejects.toThrow(RangeError);
    });

    test("replicas that ask at once share none", async () => {
      const names = times(30, String).sort();
      const taken = await Promise.all(times(6, (n) => take(n % 2 ? store : replica, `holder ${n}`, names)));
      expect(taken.flat().sort()).toEqual(names);
    });

    test("one ends by the database's clock, whatever a replica's says", async () => {
      await take(store, "one", ["long"]);
      await take(store, "one", ["short"], 20);
      vi.setSystemTime(Date.now() + 2 * HOUR);
      onTestFinished(() => void vi.useRealTimers());
      await vi.waitFor(async () => expect(await take(replica, "two", ["long", "short"])).toEqual(["short"]), 20_000);
      expect(await write("holdsLease", "one", "short")).toBe(false);
    });

    test("a successor gets none while a transaction relies on it", async () => {
      await take(store, "one", ["x"]);
      const order = [];
      let succession = Promise.resolve();
      await store.transaction(async (tx) => {
        expect(await tx.holdsLease("one", "x")).toBe(true);
        succession = replica.releaseLeases("one", ["x"]).then(async () => {
          await vi.waitFor(async () => expect(await take(replica, "two", ["x"])).toEqual(["x"]), 20_000);
          order.push("taken");
        });
        await sleep(150);
        order.push("relied on");
      });
      await succession;
      expect(order).toEqual(["relied on", "taken"]);
    });
  });

  describe("entries", () => {
    test("an event id is known only to its agent", async () => {
      await write("addEntries", [entry({ eventId: "1" }), entry(), entry(), entry({ agent: "b", eventId: "2" })]);
      expect(await knownIds("a", ["1", "2", "1"])).toEqual(new Set(["1"]));
    });

    test("an event id comes with the answer that its event got", async () => {
      const verdict = { action: "block", message: "Not \0 again." };
      const judged = [undefined, { step: 1 }, { step: 2, verdict: { action: "allow" } }, { step: 3, verdict }];
      await write(
        "addEntries",
        times(4, (n) => entry({ eventId: `${n}`, run: "r", judged: judged[n] })),
      );
      const answers = [undefined, undefined, undefined, { ...verdict, run: "r", step: 3 }];
      expect(await write("knownEvents", "a", times(5, String))).toEqual(
        new Map(answers.map((answer, n) => [`${n}`, answer])),
      );
    });

    test("a transaction lists them as the store does, with its own among them", async () => {
      await write("addEntries", [entry({ run: "r", time: 1 }), entry({ run: "s", time: 2 })]);
      const listed = await store.transaction(async (tx) => {
        await tx.addEntries([entry({ run: "r", time: 3 })]);
        const read = [];
        for await (const each of tx.readEntries({ agent: "a", run: "r", keep: "oldest" })) read.push(each);
        return read;
      });
      expect(pluck(listed, "time")).toEqual([1, 3]);
      expect(listed).toEqual(await entries({ run: "r" }));
    });

    test("an event id is forgotten with its entry", async () => {
      const old = [entry({ eventId: "no run" }), entry({ eventId: "old\0", run: "r" })];
      await write("addEntries", [...old, entry({ eventId: "new", receivedAt: 100 })]);
      await write("saveRuns", [runRow("r")]);
      await store.prune(100);
      expect(await knownIds("a", ["no run", "old\0", "new"])).toEqual(new Set(["new"]));
      await write("deleteAgent", "a");
      expect(await knownIds("a", ["new"])).toEqual(new Set());
    });

    test("event ids that differ only in their end are each known, and each forgotten, alone", async () => {
      const ends = ["", ..."019azAZ-\0😀", "00", "0a", "z-"];
      const ids = ["", "e", "e-", "\\"].flatMap((start) => ends.map((end) => start + end));
      const all = [...new Set([...ids, ...times(80, (n) => `n${n.toString(36).padStart(2, "0")}`)])];
      const [old, recent] = [0, 1].map((rest) => all.filter((_, n) => n % 3 === rest));
      const known = () => knownIds("a", all);
      await write(
        "addEntries",
        old.map((eventId) => entry({ eventId })),
      );
      expect(await known()).toEqual(new Set(old));
      await write(
        "addEntries",
        recent.map((eventId) => entry({ eventId, receivedAt: 100 })),
      );
      expect(await known()).toEqual(new Set([...old, ...recent]));
      expect(pluck(await entries(), "eventId")).toEqual([...old, ...recent]);
      await expect(write("addEntries", [entry({ eventId: old.at(-1) })])).rejects.toThrow(StoreError);
      await expect(
        write(
          "addEntries",
          times(2, () => entry({ eventId: "x1" })),
        ),
      ).rejects.toThrow(StoreError);
      await store.prune(100);
      expect(await known()).toEqual(new Set(recent));
      await store.prune(101);
      expect(await known()).toEqual(new Set());
    });

    test("any query finds what a plain list would, however runs and types are mixed", async () => {
      const types = ["tool_call", "tool_result", "run_end"];
      const typeAt = (n) => (n % 331 === 0 || (n > 700 && n % 7 === 0) ? "run_end" : types[n % 2]);
      const added = times(1200, (n) => entry({ time: n, type: typeAt(n), run: n > 900 && n % 3 ? "s" : "r" }));
      await write("addEntries", added.slice(0, 500));
      await write("addEntries", added.slice(500));
      const all = await entries();
      expect(all).toEqual(added.map((each) => ({ ...each, seq: expect.any(Number) })));
      const queries = fc.record({
        run: fc.constantFrom(undefined, "r", "s"),
        types: fc.option(fc.subarray(types), { nil: undefined }),
        after: fc.option(fc.constantFrom(...pluck(all, "seq")), { nil: undefined }),
        limit: fc.constantFrom(0, 1, 5, 128, 129, 700, 5000),
        keep: fc.constantFrom("oldest", "newest"),
      });
      for (const query of fc.sample(queries, { seed: 1, numRuns: 80 })) {
        const { run, types, after = 0, limit, keep } = query;
        const matching = all.filter(
          (each) => each.seq > after && each.run === (run ?? each.run) && (types?.includes(each.type) ?? true),
        );
        const kept =
          keep === "oldest" ? matching.slice(0, limit) : matching.slice(Math.max(0, matching.length - limit));
        expect(pluck(await entries(query), "time"), JSON.stringify(query)).toEqual(pluck(kept, "time"));
      }
    });

    test("they come oldest first, whichever end is kept", async () => {
      const added = times(9, (n) => entry({ time: n, type: "xyz"[n % 3], run: n < 5 ? "r" : "s" }));
      await write("addEntries", [...added, entry({ agent: "b" })]);
      const all = await entries();
      expect(all).toEqual(added.map((each) => ({ ...each, seq: expect.any(Number) })));
      const found = async (query) => pluck(await entries(query), "time");
      expect(await found({ limit: 2 })).toEqual([0, 1]);
      expect(await found({ limit: 2, keep: "newest" })).toEqual([7, 8]);
      expect(await found({ types: ["z", "x", "x"], limit: 3, keep: "newest" })).toEqual([5, 6, 8]);
      expect(await found({ types: ["z", "x"], after: all[2].seq, limit: 3 })).toEqual([3, 5, 6]);
      expect(await found({ run: "r", types: ["x", "y"] })).toEqual([0, 1, 3, 4]);
      expect(await found({ types: [...times(600, String), "y"] })).toEqual([1, 4, 7]);
      expect(await found({ types: [] })).toEqual([]);
    });
  });

  test("large rows come a few at a time, and none is missed", async () => {
    const text = "x".repeat(900_000);
    const ids = times(5, String);
    await store.transaction(async (tx) => {
      await tx.saveFindings(
        ids.map((id) => finding(id, { description: text })),
        10,
      );
      await tx.addEntries(ids.map((run) => entry({ run, data: { text } })));
      await tx.addNotices(
        ids.map((id) => notice(id, { data: { text } })),
        [],
      );
      for (const name of ids) await tx.saveAgent(agentRecord(name, { notes: { text } }));
    });
    const first = await replica.listFindings(ALL);
    const rest = await replica.listFindings({ ...ALL, cursor: first.next });
    expect([pluck(first, "id"), pluck(rest, "id"), rest.next]).toEqual([["4", "3", "2"], ["1", "0"], undefined]);
    expect((await replica.noticesAfter(0, 9)).map(({ id }) => id)).toEqual(["0"]);
    expect(await replica.listAgents(({ name }) => (name === "1" ? undefined : name))).toEqual(["0", "2", "3", "4"]);
    const runs = async () =>
      (await replica.listEntries({ agent: "a", keep: "oldest", limit: 9 })).map(({ run }) => run);
    expect(await runs()).toEqual(ids);
    await store.prune(1e15);
    expect(await runs()).toEqual([]);
  });

  describe("runs and findings", () => {
    test("saving again replaces, also within one batch", async () => {
      await write("saveRuns", [runRow("r", { status: "open", worst: "low" }), runRow("r", { agent: "b" })]);
      await write("saveRuns", [runRow("r", { steps: 2 }), runRow("r", { steps: 3 })]);
      expect(await write("getRuns", "a", ["r", "none", "r"])).toEqual([runRow("r", { steps: 3 })]);
      expect(await replica.getRun("b", "r")).toEqual(runRow("r", { agent: "b" }));
      expect(await replica.getRun("b", "none")).toBeUndefined();
      expect(await replica.countRuns({})).toEqual([{ status: "ok", count: 2 }]);
      expect(await replica.countRuns({ worst: ["low"] })).toEqual([]);

      await write("saveFindings", [finding("f", { severity: "low" }), finding("f", { agent: "b" })], 10);
      await write("saveFindings", [finding("f", { count: 2 }), finding("f", { count: 3 })], 20);
      expect(await replica.listFindings({ agent: "a", until: 20, ...ALL })).toEqual({
        items: [finding("f", { count: 3 })],
      });
      expect(await replica.countFindings({})).toStrictEqual([{ type: "loop", severity: "high", count: 2 }]);
    });

    test("a transaction lists its own runs and findings, and deletes only the findings that it names", async () => {
      await store.transaction(async (tx) => {
        await tx.saveRuns([runRow("r")]);
        await tx.saveFindings([finding("f"), finding("g"), finding("f", { agent: "b" })], 10);
        await tx.deleteFindings("a", ["f", "none"]);
        expect(await tx.listRuns(ALL)).toEqual({ items: [runRow("r")] });
        expect(await tx.listFindings(ALL)).toEqual({ items: [finding("f", { agent: "b" }), finding("g")] });
      });
    });

    test("runs are found by their id or their parent alone, and a common id crowds out no other", async () => {
      const common = times(20, (n) => runRow("1", { agent: `agent ${n}`, startedAt: 100 - n }));
      const children = [runRow("r\0", { parent: "p" }), runRow("r\0", { agent: "b", parent: "p" })];
      await write("saveRuns", [...common, ...children, runRow("other")]);
      const found = await write("findRuns", ["1", "r\0", "1", ...times(1000, (n) => `none ${n}`)]);
      expect(new Set(found)).toEqual(new Set([...common.slice(0, 16), ...children]));
      expect(await write("findRuns", [])).toEqual([]);
      expect((await replica.listRuns({ parent: "p", ...ALL })).items).toEqual(children.toReversed());
    });

    const maybe = (arbitrary) => fc.option(arbitrary, { nil: undefined, freq: 2 });
    const oneOf = (values) => maybe(fc.constantFrom(...values));
    const someOf = (values) => maybe(fc.subarray(values));
    const RANGE = { since: oneOf([0, 2, 3]), until: oneOf([3, 5, 9]), limit: fc.integer({ min: 1, max: 9 }) };
    const SEVERITIES = ["low", "medium", "high"];
    const allows = (wanted, value) => wanted === undefined || [wanted].flat().includes(value);

    /** `rows` are in the order of their saving. */
    const agreesWithArray = (list, count, rows, timeOf, filters, fits) =>
      fc.assert(
        fc.asyncProperty(fc.record({ agent: oneOf(["a", "b"]), ...RANGE, ...filters }), async (query) => {
          const { since = -Infinity, until = Infinity } = query;
          const expected = rows
            .filter((row) => allows(query.agent, row.agent) && fits(query, row))
            .filter((row) => timeOf(row) >= since && timeOf(row) < until)
            .sort((a, b) => timeOf(a) - timeOf(b))
            .reverse();
          const pages = [await replica[list](query)];
          while (pages.at(-1).next) pages.push(await replica[list]({ ...query, cursor: pages.at(-1).next }));
          expect(pages.flatMap(({ items }) => items)).toEqual(expected);
          expect(pages).toHaveLength(Math.ceil(expected.length / query.limit) || 1);
          expect((await replica[count](query)).reduce((sum, row) => sum + row.count, 0)).toBe(expected.length);
        }),
        { seed: 1, numRuns: 200 },
      );

    test("any filter on runs pages and counts as an array would", async () => {
      const statuses = ["ok", "error", "open"];
      const rows = times(90, (n) =>
        runRow(`r${n}`, {
          agent: "ab"[n % 2],
          status: statuses[n % 3],
          worst: SEVERITIES[n % 5],
          session: "sst"[n % 4],
          parent: "ppppq"[n % 7],
          startedAt: (n % 11) / 2,
          version: "112"[n % 4],
          tags: { plan: "xxy"[n % 3] },
        }),
      );
      await write("saveRuns", rows);
      const filters = {
        statuses: someOf(statuses),
        worst: someOf(SEVERITIES),
        session: oneOf("s"),
        parent: oneOf("p"),
        version: oneOf("12"),
        tag: oneOf([["plan=x"], ["plan=y"]]),
      };
      const fits = (query, row) =>
        allows(query.statuses, row.status) &&
        allows(query.tag, `plan=${row.tags.plan}`) &&
        ["worst", "session", "parent", "version"].every((key) => allows(query[key], row[key]));
      await agreesWithArray("listRuns", "countRuns", rows, (row) => row.startedAt, filters, fits);
    });

    test("any filter on findings pages and counts as an array would", async () => {
      const rows = times(90, (n) =>
        finding(`f${n}`, {
          agent: "ab"[n % 2],
          severity: SEVERITIES[n % 3],
          type: "xxyyz"[n % 5],
          run: "rrs"[n % 4],
          at: n % 7,
        }),
      );
      // A run may be saved before its findings or after them.
      await write("saveRuns", [runRow("r", { user: "r" }), runRow("s", { user: "s" })]);
      await write("saveFindings", rows, 1000);
      await write("saveRuns", [runRow("r", { agent: "b", user: "r" }), runRow("s", { agent: "b", user: "s" })]);
      const filters = {
        types: someOf([..."xyz"]),
        severities: someOf(SEVERITIES),
        run: oneOf("rs"),
        user: oneOf("rs"),
      };
      const fits = (query, row) =>
        allows(query.user, row.run) &&
        allows(query.types, row.type) &&
        allows(query.severities, row.severity) &&
        allows(query.run, row.run);
      await agreesWithArray("listFindings", "countFindings", rows, (row) => Date.parse(row.time), filters, fits);
    });

    test("rows that arrive between pages shift nothing", async () => {
      await write("saveRuns", [runRow("1"), runRow("2"), runRow("3")]);
      const { next } = await replica.listRuns({ limit: 1 });
      await write("saveRuns", [runRow("4"), runRow("2", { steps: 9 })]);
      expect(pluck(await store.listRuns({ limit: 9, cursor: next }), "run")).toEqual(["2", "1"]);
    });

    test("findings are counted by the start of their stretch of time", async () => {
      await write(
        "saveFindings",
        [-1, 0, 999, 1000].map((at) => finding(`f${at}`, { at })),
        0,
      );
      const counts = (await replica.countFindings({}, 1000)).map(({ time, count }) => [time, count]);
      expect(Object.fromEntries(counts)).toEqual({ "-1000": 1, 0: 2, 1000: 1 });
      await expect(replica.countFindings({}, 0)).rejects.toThrow(RangeError);
    });

    test.each(["listRuns", "listFindings", "listNotices"])("%s refuses a bad cursor or limit", async (list) => {
      for (const query of [{ cursor: "" }, { cursor: "page two" }, { cursor: "MTA" }, { limit: -1 }, { limit: 1.5 }]) {
        await expect(store[list]({ limit: 1, ...query })).rejects.toThrow(RangeError);
      }
    });
  });

  test("scores are the newest of the range, oldest first, with one point for each time", async () => {
    for (const time of [3, 1, 4, 2, 5]) await write("addScorePoint", scorePoint(time));
    await write("addScorePoint", scorePoint(4, { composite: 0 }));
    const expected = [scorePoint(3), scorePoint(4, { composite: 0 })];
    expect(await replica.listScores("a", { until: 5, limit: 2 })).toEqual(expected);
    expect(pluck(await replica.listScores("a", { since: 4, limit: 9 }), "time")).toEqual([4, 5]);
  });

  describe("notices", () => {
    const listed = async (filter) => pluck(await replica.listNotices({ ...filter, ...ALL }), "id");

    test("they are listed newest first with their deliveries, and by what became of those", async () => {
      const deliveries = [delivery("d1", "1", { status: "sent" }), delivery("d2", "1", { status: "suppressed" })];
      const notices = [
        notice("1", { createdAt: 1 }),
        notice("2", { createdAt: 2, suppressed: "cooldown", type: "health.alert" }),
        notice("3", { createdAt: 3, agent: "b" }),
      ];
      await write("addNotices", notices, [...deliveries, delivery("d3", "3")]);
      await write("addNotices", [notices[0]], deliveries);
      const first = await replica.listNotices({ limit: 2 });
      expect(pluck(first, "id")).toEqual(["3", "2"]);
      const rest = await replica.listNotices({ limit: 2, cursor: first.next });
      expect(rest).toEqual({ items: [{ ...notices[0], seq: expect.any(Number), deliveries }] });
      expect(await listed({ agent: "a", types: ["health.alert", "other"] })).toEqual(["2"]);
      expect(await listed({ since: 2, until: 3 })).toEqual(["2"]);
      expect(await listed({ status: "suppressed" })).toEqual(["2", "1"]);
      expect(await listed({ status: "sent" })).toEqual(["1"]);
      expect(await listed({ status: "pending" })).toEqual(["3"]);
    });

    test("a follower misses none, even after the newest were deleted", async () => {
      await write("addNotices", [notice("1"), notice("2"), notice("3")], []);
      const [one, , three] = await replica.noticesAfter(0, 9);
      expect(pluck(await replica.noticesAfter(one.seq, 1), "id")).toEqual(["2"]);
      await store.prune(99);
      await write("addNotices", [notice("4")], []);
      expect(pluck(await replica.noticesAfter(three.seq, 9), "id")).toEqual(["4"]);
    });

    test("a follower misses none of a transaction that began sooner and commits later", async () => {
      const followed = [];
      const follow = async () => followed.push(...(await replica.noticesAfter(followed.at(-1)?.seq ?? 0, 999)));
      const announce = (n) =>
        (n % 2 ? store : replica).transaction(async (tx) => {
          await tx.addNotices([notice(`${n}`, { agent: `${n}` })], []);
          await sleep((40 - n) % 7);
          await tx.lockAgent(`${n % 3}`);
        });
      let isOver = false;
      const writing = Promise.all(times(40, announce)).finally(() => (isOver = true));
      while (!isOver) await follow().then(() => sleep(0));
      await writing.then(follow);
      expect(pluck(followed, "id").sort()).toEqual(times(40, String).sort());
    });

    test("those of an agent that the same transaction deletes go with it", async () => {
      await store.transaction(async (tx) => {
        await tx.addNotices([notice("1"), notice("2", { agent: "b" })], [delivery("d1", "1"), delivery("d2", "2")]);
        await tx.deleteAgent("a");
      });
      expect([await listed({}), await replica.countDeliveries()]).toEqual([["2"], { pending: 1, dead: 0 }]);
    });

    test("deliveries that end at once on two replicas leave their notice not pending", async () => {
      const ids = times(10, String);
      await write(
        "addNotices",
        ids.map((id) => notice(id)),
        ids.flatMap((id) => [delivery(`x${id}`, id), delivery(`y${id}`, id)]),
      );
      const sent = { status: "sent", dueAt: 0, updatedAt: 15 };
      await Promise.all(
        ids.flatMap((id) => [store.updateDelivery(`x${id}`, sent), replica.updateDelivery(`y${id}`, sent)]),
      );
      expect([await listed({ status: "pending" }), (await listed({ status: "sent" })).length]).toEqual([[], 10]);
    });

    test("a claim takes the oldest due of each destination, until its lease ends", async () => {
      const to = (destination, n, fields = {}) => delivery(`${destination}${n}`, "n", { destination, ...fields });
      const waiting = [to("y", 0, { dueAt: 11 }), to("y", 1), to("x", 1), to("y", 2), to("z", 1)];
      await write("addNotices", [notice("n")], [to("x", 0, { status: "sent" }), ...waiting]);
      const leased = { attempts: 1, dueAt: 50 };
      expect(await claim(store, { perDestination: 1, except: ["z"] })).toEqual([
        { delivery: to("y", 1, leased), notice: notice("n") },
        { delivery: to("x", 1, leased), notice: notice("n") },
      ]);
      expect(await claimedIds(replica, { now: 49, leaseUntil: 90 })).toEqual(["y0", "y2", "z1"]);
      expect((await claim(replica, { now: 50 })).map((taken) => taken.delivery.attempts)).toEqual([2, 2]);
    });

    test("two replicas never claim the same delivery", async () => {
      const ids = times(40, (n) => `d${n}`);
      await write(
        "addNotices",
        [notice("n")],
        ids.map((id) => delivery(id, "n")),
      );
      const claims = await Promise.all(times(8, (n) => claimedIds(n % 2 ? store : replica, { perDestination: 6 })));
      expect(claims.flat().sort()).toEqual(ids.sort());
    });

    test("the outcome of a try counts only until a later claim has taken the delivery", async () => {
      await write("addNotices", [notice("n")], [delivery("d", "n", { attempts: 2 })]);
      const death = { status: "dead", dueAt: 0, updatedAt: 15 };
      await store.updateDelivery("d", { ...death, attempts: 1 });
      expect(await replica.countDeliveries()).toEqual({ pending: 1, dead: 0 });
      await store.updateDelivery("d", { ...death, attempts: 2 });
      expect(await replica.countDeliveries()).toEqual({ pending: 0, dead: 1 });
    });

    test("a Retry claims a pending or dead delivery whatever holds it back, and no other", async () => {
      const statuses = ["pending", "dead", "sent", "suppressed"];
      await write(
        "addNotices",
        statuses.map((id) => notice(id)),
        statuses.map((id) => delivery(id, id, { status: id, attempts: 7, dueAt: 99, destination: "x" })),
      );
      await store.saveRest({ destination: "x", until: 99 });
      const claimed = [];
      for (const id of [...statuses, "none"])
        claimed.push(await replica.claimDelivery(id, { now: 20, leaseUntil: 200 }));
      const leased = { destination: "x", attempts: 8, attemptsBeforeRetry: 7, dueAt: 200, updatedAt: 20 };
      expect(claimed).toEqual([
        ...["pending", "dead"].map((id) => ({ delivery: delivery(id, id, leased), notice: notice(id) })),
        ...[undefined, undefined, undefined],
      ]);
      expect([await listed({ status: "dead" }), await claim(store, { now: 199 })]).toEqual([[], []]);
      expect(await store.getDelivery("dead")).toEqual(delivery("dead", "dead", { ...leased, isSending: true }));
    });

    test("of two tries at once, the one that was sent counts", async () => {
      await write("addNotices", [notice("n")], [delivery("d", "n", { attempts: 2 })]);
      await store.updateDelivery("d", { status: "sent", dueAt: 0, updatedAt: 15, attempts: 1 });
      await store.updateDelivery("d", { status: "pending", dueAt: 0, updatedAt: 15, attempts: 2 });
      expect(await replica.getDelivery("d")).toMatchObject({ status: "sent" });
    });

    test("a destination keeps its newest pending deliveries, and the older become dead letters", async () => {
      const ids = times(450, (n) => `${n}`);
      const others = ["a", "b"].map((id) => delivery(id, "0", { destination: "other" }));
      await write(
        "addNotices",
        ids.map((id) => notice(id)),
        [...others, ...ids.map((id) => delivery(id, id))],
      );
      expect(await store.trimDeliveries({ keep: 2, reason: "full", now: 20 })).toBe(448);
      expect((await listed({ status: "pending" })).sort()).toEqual(["0", "448", "449"]);
      expect(await replica.countDeliveries()).toEqual({ pending: 4, dead: 448 });
      expect(await replica.getDelivery("447")).toMatchObject({ status: "dead", reason: "full" });
    });
  });

  describe("traces", () => {
    test("spans are held once, oldest first, until they are released", async () => {
      const [late, early] = [heldSpan("t", "1", { receivedAt: 20 }), heldSpan("t", "2")];
      await store.holdSpans([late, late, heldSpan("other", "1")], 30);
      await replica.holdSpans([heldSpan("t", "1", { span: "again" }), early], 30);
      expect(await write("lockTrace", "t")).toEqual({ spans: [early, late] });
      expect(await write("lockTrace", "t", 1)).toEqual({ spans: [early], hasMore: true });
      await write("releaseSpans", "t", ["1"]);
      expect((await write("lockTrace", "t")).spans).toEqual([early]);
      expect((await write("lockTrace", "other")).spans).toHaveLength(1);
    });

    test("a span makes its trace due sooner, never later, and wakes one that is over", async () => {
      const record = { traceId: "over", updatedAt: 1, state: null };
      await write("saveTrace", record);
      await write("saveTrace", { traceId: "idle", dueAt: 900, updatedAt: 1, state: {} });
      await store.holdSpans([heldSpan("new", "1")], 20);
      expect(await replica.dueTraces(1000, 9)).toEqual(["new", "idle"]);
      await store.holdSpans([heldSpan("new", "2"), heldSpan("idle", "1")], 30);
      await store.holdSpans([heldSpan("over", "1")], 40);
      expect(await replica.dueTraces(29, 9)).toEqual(["new"]);
      expect(await replica.dueTraces(40, 2)).toEqual(["new", "idle"]);
      expect((await write("lockTrace", "over")).record).toEqual({ ...record, dueAt: 40 });
    });
  });

  test("pruning takes what is old, and leaves live runs whole, pending notices, open traces and agents", async () => {
    const fresh = { receivedAt: 100 };
    await saveAgent(store, "a");
    await store.transaction(async (tx) => {
      await tx.saveRuns([...times(120, (n) => runRow(`old${n}`)), runRow("live", fresh)]);
      await tx.addEntries(["live", "old7", undefined, "unsaved"].flatMap((run) => times(600, () => entry({ run }))));
      await tx.addEntries([entry(fresh), entry({ agent: "b", run: "live" })]);
      await tx.saveFindings([finding("of live", { run: "live" }), finding("old", { at: 500 })], 10);
      await tx.saveFindings([finding("of old", { run: "old119" }), finding("imported", { at: 1 })], 100);
      const notices = [...times(600, (n) => notice(`${n}`)), notice("new", { createdAt: 100 })];
      await tx.addNotices(notices, [delivery("waits", "1"), delivery("died", "2", { status: "dead" })]);
      for (const time of [...times(600, (n) => n / 10), 100]) await tx.addScorePoint(scorePoint(time));
      for (const n of times(600, String)) await tx.saveTrace({ traceId: n, updatedAt: 10, state: 1 });
      await tx.saveTrace({ traceId: "open", dueAt: 5, updatedAt: 10, state: 1 });
      await tx.saveTrace({ traceId: "recent", updatedAt: 100, state: 1 });
    });
    await Promise.all([store.prune(100), replica.prune(100)]);
    expect(await holdings("a")).toEqual([1, 1, 601, 1, 2, 2, 1]);
    expect([(await entries({ run: "live" })).length, (await entries({ agent: "b" })).length]).toEqual([600, 0]);
    expect(pluck(await replica.listFindings(ALL), "id")).toEqual(["of live", "imported"]);
    expect(await replica.countDeliveries()).toEqual({ pending: 1, dead: 0 });
    const traces = await Promise.all(["0", "599", "open", "recent"].map((id) => write("lockTrace", id)));
    expect(traces.map(({ record }) => record?.traceId)).toEqual([undefined, undefined, "open", "recent"]);
  });

  test("any text survives, in names too, and no two texts are confused", async () => {
    const texts = [
      "",
      "a",
      "A",
      "a ",
      "a\0",
      "a\0b",
      "a\\u0000",
      "\ud800",
      "\udc00",
      "\ufffd",
      "😀",
      "'\"; --",
      "%",
      "1",
      "01",
    ];
    for (const text of texts) await fill(text, text);
    for (const text of texts) await store.holdSpans([heldSpan(text, text, { span: text })], 10);
    expect((await replica.dueAgents(100, 99)).sort()).toEqual(texts.toSorted());
    expect((await replica.dueTraces(100, 99)).sort()).toEqual(texts.toSorted());
    for (const text of texts) {
      expect(await holdings(text)).toEqual([1, 1, 1, 1, 1, 1, 1]);
      expect(await replica.getSnapshot(text)).toEqual(snapshot(text, text));
      expect(await knownIds(text, texts)).toEqual(new Set([text]));
      expect(pluck(await entries({ agent: text, run: text, types: texts }), "data")).toEqual([{ [text]: text }]);
      expect(pluck(await replica.listRuns({ session: text, parent: text, ...ALL }), "run")).toEqual([text]);
      expect(pluck(await replica.countFindings({ run: text, types: [text] }), "type")).toEqual([text]);
      expect(pluck((await write("lockTrace", text)).spans, "span")).toEqual([text]);
      const [taken, ...others] = await claim(store, { except: texts.filter((other) => other !== text) });
      expect([taken.delivery, others]).toMatchObject([
        { id: text, noticeId: text, destination: text, reason: text },
        [],
      ]);
    }
  });

  test("a name may be longer than an index allows, and differ only in its end", async () => {
    // Text that repeats itself would be compressed to fit.
    const noise = (length) => String.fromCharCode(...times(length, (n) => 0x4e00 + ((n * n * 7919) % 20_011)));
    const names = [`${noise(3000)}a`, `${noise(3000)}b`, noise(400), noise(401), "\0".repeat(256)];
    const heard = new Set();
    replica.subscribe((agents) => agents.map((agent) => heard.add(agent)));
    for (const [n, name] of names.entries()) {
      await store.transaction(async (tx) => {
        const agent = name;
        await tx.saveAgent(agentRecord(name), snapshot(name));
        await tx.addEntries([entry({ agent, run: name, type: name, eventId: "\0".repeat(200) })]);
        await tx.saveRuns([runRow(name, { agent, session: name, parent: name, worst: "high" })]);
        await tx.saveFindings([finding(name, { agent, run: name })], 10);
        await tx.addNotices([notice(`${n}`, { agent, type: name })], [delivery(`${n}`, `${n}`, { reason: name })]);
        await tx.addScorePoint(scorePoint(10, { agent }));
        await tx.saveTrigger({ agent, id: name, attempts: 0, trigger: {} });
      });
    }
    for (const name of names) {
      expect(await holdings(name)).toEqual([1, 1, 1, 1, 1, 1, 1]);
      expect(pluck(await entries({ agent: name, run: name, types: [name] }), "run")).toEqual([name]);
      expect(await knownIds(name, ["\0".repeat(200)])).toEqual(new Set(["\0".repeat(200)]));
      expect(pluck(await replica.listRuns({ session: name, ...ALL }), "run")).toEqual([name]);
      expect((await replica.nextTrigger(name, [])).id).toBe(name);
    }
    expect((await claim(store)).map((taken) => taken.delivery.reason)).toEqual(names);
    expect(new Set(await replica.dueAgents(100, 99))).toEqual(new Set(names));
    expect(await store.takeLeases("one", names, 60_000)).toEqual(new Set(names));
    await vi.waitFor(() => expect(heard).toEqual(new Set(names)), 20_000);
  });

  test("a batch may be empty, or hold more than a statement's variables", async () => {
    for (const ids of [[], times(12_000, String)]) {
      const asked = [...ids, ...times(ids.length * 5, (n) => `other${n}`)];
      await store.holdSpans(
        ids.map((id) => heldSpan(id, id)),
        10,
      );
      await store.transaction(async (tx) => {
        await tx.addEntries(ids.map((eventId) => entry({ eventId })));
        await tx.saveRuns(ids.map((id) => runRow(id)));
        await tx.saveFindings(
          ids.map((id) => finding(id)),
          10,
        );
        await tx.addNotices(
          ids.map((id) => notice(id)),
          ids.map((id) => delivery(id, id)),
        );
        await tx.releaseSpans("0", asked);
        expect((await tx.knownEvents("a", asked)).size).toBe(ids.length);
        expect(await tx.getRuns("a", asked)).toHaveLength(ids.length);
      });
      expect(pluck(await entries(), "eventId")).toEqual(ids);
      expect((await holdings("a")).slice(2, 6)).toEqual(times(4, () => ids.length));
      expect(await claim(store, { perDestination: 100_000 })).toHaveLength(ids.length);
      expect(await replica.dueTraces(10, 100_000)).toHaveLength(ids.length);
    }
  });

  test("an outage lasts from any replica's last beat to the first after it, and all replicas learn of it", async () => {
    expect(await store.beat(100, 0)).toBeUndefined();
    await replica.beat(200, 100);
    expect(await store.beat(900, 100)).toEqual({ from: 200, to: 900 });
    expect(await replica.beat(950, 100)).toEqual({ from: 200, to: 900 });
    expect(await store.beat(2000, 100)).toEqual({ from: 950, to: 2000, earlierMs: 700 });
  });
}
