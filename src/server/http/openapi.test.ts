import { Ajv2020 } from "ajv/dist/2020.js";
import { expect, test } from "vitest";
import { EVERY_EVENT } from "../../../test/every-event.js";
import { serve, stuckRun } from "../../../test/serve.js";
import { ROUTES } from "./routes/routes.js";

async function documented() {
  const { request } = await serve();
  const { body: document } = await request("GET", "/api/v1/openapi.json");
  const ajv = new Ajv2020({ strict: false, validateFormats: false, inlineRefs: false }).addSchema(document, "api");
  const mistakes = ({ $ref }: { $ref: string }, value: unknown) =>
    ajv.validate(`api${$ref}`, value) ? [] : ajv.errors;
  const fits = (name: string, value: unknown) => mistakes({ $ref: `#/components/schemas/${name}` }, value).length === 0;
  return { request, document, mistakes, fits };
}

test("every reference resolves, and every operation has an id of its own", async () => {
  const { document } = await documented();
  const references = [...JSON.stringify(document).matchAll(/"\$ref":"#\/([^"]+)"/g)].map(([, path]) => path);
  expect(references.length).toBeGreaterThan(ROUTES.length);
  expect(references.filter((path) => !path.split("/").reduce((node, key) => node?.[key], document))).toEqual([]);
  const ids = Object.values(document.paths).flatMap((path) => Object.values(path).map((each) => each.operationId));
  expect(new Set(ids).size).toBe(ROUTES.length);
  expect(document.paths["/api/v1/findings"].get.parameters.map(({ name }) => name).join()).toBe(
    "agent,run,incident,type,severity,version,environment,user,model,tag,since,until,limit,cursor",
  );
});

test("real answers have a documented status, and fit its schema", async () => {
  const { request, document, mistakes } = await documented();
  const bodies = {
    Events: stuckRun("a", "a"),
    OtlpRequest: {},
    NewProcess: { name: "b", expect_every: "1h" },
    Trigger: { payload: { items: [] } },
    Suspension: { reason: "to look" },
    Attribution: { by: "ada", note: "to look" },
    NewSilence: { agent: "a", for: "1h", reason: "to look" },
    HealthChange: { loop_window: 30 },
    ConfigChange: { health: { stuckThreshold: 4 } },
  };
  const called = ROUTES.filter(({ id }) => id !== "streamNotices");
  for (const { id, method, path, body } of called.toSorted((a, b) => +(a.status === 204) - +(b.status === 204))) {
    const { requestBody, responses } = document.paths[path][method.toLowerCase()];
    if (body) expect(mistakes(requestBody.content["application/json"].schema, bodies[body]), id).toEqual([]);
    const list = /^\/api\/v1\/(incidents|silences)(?=\/)/.exec(path)?.[0];
    const name = list ? (await request("GET", list)).body.items[0].id : "a";
    const answer = await request(method, path.replace(/\{\w+\}/g, name), bodies[body]);
    if (list) expect(answer.status, id).toBe(200);
    expect(Object.keys(responses), id).toContain(String(answer.status));
    if (answer.status === 204) continue;
    const { schema } = responses[answer.status].content[answer.headers.get("content-type").split(";")[0]];
    if (schema) expect(mistakes(schema, answer.body), id).toEqual([]);
  }
});

test("the schemas of bodies refuse what the server refuses", async () => {
  const { fits } = await documented();
  expect(EVERY_EVENT.flat(Number.POSITIVE_INFINITY).filter((event) => !fits("Event", event))).toEqual([]);
  expect(fits("Event", { type: "my_own" })).toBe(true);
  expect(fits("Event", { type: "tool_call" })).toBe(false);
  expect(fits("Event", { type: "run_end", status: "fine" })).toBe(false);
  expect(fits("HealthChange", { stuck_threshold: 1 })).toBe(false);
  expect(fits("ConfigChange", { notifications: [] })).toBe(false);
  expect(fits("NewProcess", { name: "a", command: ["true"] })).toBe(false);
});
