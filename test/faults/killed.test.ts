import { expect, test } from "vitest";
import { describeWithPostgres } from "../programs.js";
import { IS_FULL, LIMIT, report } from "./form.js";
import { chances } from "./senders.js";
import { startTrial, until } from "./trial.js";

async function killAgainAndAgain(title: string, database?: string) {
  const trial = await startTrial(1, database);
  const chance = chances(1);
  const kills = IS_FULL ? 200 : 2;
  for (let kill = 0; kill < kills; kill++) {
    const server = trial.servers.at(-1);
    await trial.untilAllWorks(10 + chance() * 40);
    // The kill comes at the worst moment for a notification, or at any moment of a request.
    if (kill % 2 === 0) await trial.duringWebhook(server.end);
    else await until(() => trial.senders.underWay > 0).then(() => server.end());
    await trial.addServer();
  }
  // On a starved machine, even a healthy store may take too long.
  const figures = await trial.expectNothingLost(["lost", "503"]);
  expect(figures.repeatedNotifications).toBeGreaterThan(0);
  // A run is started again only if a kill cut it short, or a starved server let its lease run out.
  const lapses = trial.servers.reduce((sum, server) => sum + server.timesSteppedDown(), 0);
  expect(figures.repeatedTriggers).toBeLessThanOrEqual(kills + lapses);
  report(title, { kills, ...figures });
}

test("a server on SQLite that is killed under load loses nothing", LIMIT, () => killAgainAndAgain("SQLite, SIGKILL"));

describeWithPostgres("on PostgreSQL", (postgres) => {
  test("a server that is killed under load loses nothing", LIMIT, async () => {
    await killAgainAndAgain("PostgreSQL, SIGKILL", await postgres.createDatabase());
  });

  test("when one of two replicas is killed or restarted, the other does all its work", LIMIT, async () => {
    const trial = await startTrial(2, await postgres.createDatabase());
    const signals = Array(IS_FULL ? 10 : 1)
      .fill(["SIGKILL", "SIGTERM"])
      .flat();
    for (const [count, signal] of signals.entries()) {
      if (count > 0) await trial.addServer();
      await trial.untilAllWorks();
      expect(await trial.owner().end(signal)).toBe(signal === "SIGTERM" ? 0 : null);
      await Promise.all([trial.untilAllWorks(), trial.untilClockWorks()]);
    }
    report("Two replicas, SIGKILL and SIGTERM in turn", {
      ends: signals.length,
      ...(await trial.expectNothingLost(["lost", "503"])),
    });
  });

  // The locks of a frozen replica last 10 s, which is too long for the short form.
  if (IS_FULL) {
    test("an owner that freezes is replaced, and spoils nothing when it wakes", LIMIT, async () => {
      const trial = await startTrial(2, await postgres.createDatabase());
      const freezes = 4;
      for (let freeze = 0; freeze < freezes; freeze++) {
        await trial.untilAllWorks();
        const owner = trial.owner();
        const other = trial.servers.find((server) => server !== owner);
        owner.signal("SIGSTOP");
        await until(other.hasTakenOver);
        owner.signal("SIGCONT");
      }
      await trial.untilAllWorks();
      report("Two replicas, frozen in turn", { freezes, ...(await trial.expectNothingLost(["lost", "503"])) });
    });
  }
});
