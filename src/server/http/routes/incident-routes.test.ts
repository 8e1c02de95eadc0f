import { describe, expect, it } from "vitest";
import { outage } from "../../../../test/outage.js";
import { serve } from "../../../../test/serve.js";
import { OrchestrationClient } from "../../../guard/client/orchestration-client.js";

async function withIncident(...given: Parameters<typeof serve>) {
  const served = await serve(...given);
  const client = new OrchestrationClient({ url: served.url });
  await served.request("POST", "/api/v1/events", outage("shop", 4));
  const { items } = await client.listIncidents();
  expect(items).toHaveLength(1);
  return { ...served, client, id: items[0]?.id as string };
}

describe("the routes of incidents", () => {
  it("lists an incident, and links findings, anomalies and the agent to it", async () => {
    const { client, request, id } = await withIncident();
    await request("POST", "/api/v1/events", outage("other", 1));
    const incident = await client.getIncident(id);
    expect(incident).toMatchObject({
      agent: "shop",
      state: "open",
      tool: "query_db",
      runs: 4,
      sessions: 4,
      tokens: 120,
    });
    expect((await client.listIncidents({ agent: "shop", state: ["open", "acknowledged"] })).items).toEqual([incident]);
    expect((await client.listIncidents({ state: "resolved" })).items).toEqual([]);
    const findings = (await request("GET", `/api/v1/findings?incident=${id}`)).body.items;
    expect(findings).toHaveLength(incident.alarms);
    expect((await request("GET", "/api/v1/agents?agent=shop")).body.agents[0]).toMatchObject({
      unresolvedIncidents: 1,
      worstAnomalies: expect.arrayContaining([expect.objectContaining({ incident: id })]),
    });
    const listed = async () => (await request("GET", "/api/v1/processes/shop/health/anomalies")).body.anomalies[0];
    expect(await listed()).toMatchObject({ incident: id, open: true });
    await client.resolveIncident(id);
    expect(await listed()).toMatchObject({ incident: id, open: false });
  });

  it("journals each act once, with who and why", async () => {
    const { client, request, id } = await withIncident();
    const ada = { by: "ada", note: "failing over" };
    for (const _ of [1, 2]) {
      expect(await client.acknowledgeIncident(id, ada)).toMatchObject({ state: "acknowledged", acknowledged: ada });
    }
    const silence = await client.createSilence({ agent: "sh*", for: "1h", reason: "planned", by: "bo" });
    expect((await client.getIncident(id)).silence).toEqual(silence);
    expect(await client.listSilences()).toEqual({ items: [silence] });
    for (const _ of [1, 2]) await client.endSilence(silence.id, { by: "cy" });
    expect(await client.listSilences()).toEqual({ items: [] });
    for (const _ of [1, 2]) {
      expect((await client.resolveIncident(id, { by: "dee" })).resolved).toMatchObject({ how: "person", by: "dee" });
    }
    for (const _ of [1, 2]) {
      expect(await client.markFalseAlarm(id, { by: "eli", note: "a drill" })).toMatchObject({
        resolved: { how: "falseAlarm", by: "eli" },
        suggestion: { reason: expect.any(String) },
      });
    }
    const { entries } = (await request("GET", "/api/v1/processes/shop/journal")).body;
    expect(entries.slice(4)).toMatchObject([
      { entry_type: "incident_change", data: { action: "acknowledge", incident: id, ...ada } },
      { entry_type: "silence_change", data: { action: "start", silence } },
      { entry_type: "silence_change", data: { action: "end", silence: { id: silence.id }, by: "cy" } },
      { entry_type: "incident_change", data: { action: "resolve", by: "dee" } },
      { entry_type: "incident_change", data: { action: "falseAlarm", by: "eli", note: "a drill" } },
    ]);
    const { items } = await client.listLabels({ agent: "shop" });
    expect(items.map(({ run }) => run)).toEqual(["failed-3", "failed-2", "failed-1", "failed-0"]);
    expect(items[0]).toMatchObject({ outcome: "success", incident: id, by: "eli", note: "a drill" });
  });

  it("refuses what cannot be done, and says why", async () => {
    const { client, request, id } = await withIncident();
    await client.resolveIncident(id);
    const wanted = { agent: "shop", for: "1h", reason: "planned" };
    const cases: [string, string, object | undefined, number, string][] = [
      ["GET", "incidents/none", undefined, 404, 'no incident "none"'],
      ["GET", "incidents/none/suggestion", undefined, 404, 'no incident "none"'],
      ["POST", "incidents/none/resolve", undefined, 404, 'no incident "none"'],
      ["GET", "incidents?state=closed", undefined, 400, "open, acknowledged, resolved"],
      ["GET", "incidents?cursor=x", undefined, 400, "nextCursor"],
      ["POST", `incidents/${id}/acknowledge`, undefined, 409, "is resolved"],
      ["POST", `incidents/${id}/resolve`, { reason: "x" }, 400, "there are by, note"],
      ["POST", `incidents/${id}/resolve`, { note: "x".repeat(501) }, 400, '"note" must be text of at most 500'],
      ["DELETE", "silences/none", undefined, 404, 'no silence "none"'],
      ["POST", "silences", { ...wanted, agent: undefined }, 400, 'give the agent "*"'],
      ["POST", "silences", { ...wanted, agent: "" }, 400, '"agent" must be'],
      ["POST", "silences", { ...wanted, tools: "pay" }, 400, '"tools" is not known'],
      ["POST", "silences", { ...wanted, for: undefined }, 400, '"for" must be a duration'],
      ["POST", "silences", { ...wanted, for: "31d" }, 400, "at most 30d"],
      ["POST", "silences", { ...wanted, reason: " " }, 400, 'needs a "reason"'],
      ["POST", "silences", { ...wanted, detector: "stuk" }, 400, 'did you mean "stuck"'],
    ];
    for (const [method, path, body, status, message] of cases) {
      expect(await request(method, `/api/v1/${path}`, body), message).toMatchObject({
        status,
        body: { error: { message: expect.stringContaining(message) } },
      });
    }
    expect(await client.listSilences()).toEqual({ items: [] });
  });
});
