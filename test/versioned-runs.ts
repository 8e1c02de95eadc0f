/**
 * The events of runs of the agent `shop`, a second apart within the last hour, with the ids `VERSION-0` and so on.
 * `more` gives further fields of a run's start. With `fails`, its first charge fails.
 */
export function versionedRuns(version: string, count: number, more = (_n: number): object => ({})) {
  const first = Date.now() - 3_000_000;
  return Array.from({ length: count }, (_, n) => {
    const { fails, ...start } = more(n);
    const charge = (card: string, result: object) => [
      { type: "tool_call", tool: "charge", args: { order: n, card } },
      { type: "tool_result", ...result },
    ];
    return [
      { type: "run_start", version, input: `Pay order ${n}.`, ...start },
      ...(fails ? charge("saved", { ok: false, output: "card declined" }) : []),
      ...charge("new", { ok: true, output: `receipt ${n}` }),
      { type: "run_end", reply: `Order ${n} has receipt ${n}.` },
    ].map((event) => ({
      ...event,
      agent: "shop",
      run: `${version}-${n}`,
      time: new Date(first + n * 1000).toISOString(),
    }));
  }).flat();
}
