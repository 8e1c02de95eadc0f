import { median } from "../speed/measure.js";
import { ask } from "./sending.js";

/** The first of them only warm up. */
const REPEATS = 60;
const TIMED = 30;
const DAY_MS = 86_400_000;

/** For each server, the milliseconds that each view's requests take together, over the day before `now`. They take turns. */
export async function timeViews(
  urls: readonly string[],
  agents: readonly string[],
  now: number,
): Promise<Map<string, number>[]> {
  const servers = urls.map((url) => ({ url, times: new Map<string, number[]>() }));
  for (const agent of agents.slice(0, REPEATS)) {
    for (const { url, times } of servers) {
      for (const [view, paths] of Object.entries(await viewsOf(url, agent, now))) {
        const start = performance.now();
        for (const path of paths) await ask(url + path);
        times.set(view, [...(times.get(view) ?? []), performance.now() - start]);
      }
    }
  }
  return servers.map(({ times }) => new Map([...times].map(([view, each]) => [view, median(each.slice(-TIMED))])));
}

async function viewsOf(url: string, agent: string, now: number): Promise<Record<string, string[]>> {
  const day = `since=${new Date(now - DAY_MS).toISOString()}&until=${new Date(now).toISOString()}`;
  const { items } = JSON.parse(await ask(`${url}/api/v1/runs?agent=${agent}&status=ok&limit=1`));
  return {
    fleet: ["/api/v1/agents", `/api/v1/stats?${day}&bucket=1h`],
    findings: [`/api/v1/findings?${day}`, `/api/v1/findings?${day}&type=stuck`, `/api/v1/stats?${day}&bucket=30m`],
    agent: [
      `/agents/${agent}/health`,
      `/agents/${agent}/health/history?limit=1`,
      `/api/v1/runs?agent=${agent}&limit=10`,
      `/api/v1/notifications?agent=${agent}&limit=10`,
      `/api/v1/processes/${agent}/journal?limit=10`,
    ],
    run: [`/api/v1/runs/${agent}/${items[0].run}`],
  };
}
