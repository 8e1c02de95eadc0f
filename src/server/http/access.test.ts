import { once } from "node:events";
import { get } from "node:http";
import { describe, expect, test } from "vitest";
import { serve } from "../../../test/serve.js";
import { Access } from "./access.js";
import { createLogger } from "./logger.js";
import { ROUTES } from "./routes/routes.js";
import { findTokens } from "./tokens.js";

const tokens = { admin: "admin-secret", read: "read-secret", ingest: "ingest-secret" };
const bearer = (token: string) => ({ authorization: `Bearer ${token}` });

/** `fetch` does not let a caller set `Host`. */
async function statusWith(url: string, headers: Record<string, string>): Promise<number> {
  const [response] = await once(get(url, { headers, agent: false }), "response");
  return response.resume().statusCode;
}

describe("with tokens", () => {
  const INTAKE = ["/api/v1/events", "/v1/traces", "/v1/logs", "/v1/metrics"];
  const OPEN = ["/", "/assets/{file}", "/api/v1/access", "/api/v1/health"];

  test.each<[string, Record<string, string>, number, (method: string, path: string) => boolean]>([
    ["no token", {}, 401, () => false],
    ["a wrong token", bearer("admin-secre"), 401, () => false],
    ["another scheme", { authorization: `Basic ${tokens.admin}` }, 401, () => false],
    ["the ingest token", bearer(tokens.ingest), 403, (_, path) => INTAKE.includes(path)],
    ["the read token", bearer(tokens.read), 403, (method) => method === "GET"],
    ["the admin token", { authorization: `bearer ${tokens.admin}` }, 0, () => true],
  ])("%s opens its routes and no others", async (_, headers, refusal, opens) => {
    const { url } = await serve({ server: { tokens } });
    for (const { method, path } of ROUTES) {
      const response = await fetch(url + path.replace(/\{\w+\}/g, "x"), { method, headers });
      await response.body?.cancel();
      const outcome = [401, 403].includes(response.status) ? response.status : "let in";
      expect(outcome, `${method} ${path}`).toBe(OPEN.includes(path) || opens(method, path) ? "let in" : refusal);
      expect(response.headers.has("www-authenticate")).toBe(outcome === 401);
    }
  });

  test("an import needs the admin token", async () => {
    const { request } = await serve({ server: { tokens } });
    const send = (token: string) => request("POST", "/api/v1/events?import=true", { type: "heartbeat" }, bearer(token));
    expect([(await send(tokens.ingest)).status, (await send(tokens.admin)).status]).toEqual([403, 200]);
  });

  test("one token closes every door, and any host name will do", async () => {
    const { url } = await serve({}, { env: { TELLTALE_READ_TOKEN: tokens.read } });
    expect((await fetch(`${url}/api/v1/events`, { method: "POST", body: "[]" })).status).toBe(401);
    expect(await statusWith(`${url}/metrics`, { host: "telltale.example", ...bearer(tokens.read) })).toBe(200);
  });

  test("no token is in a log line or an answer", async () => {
    let seen = "";
    const logger = createLogger("debug", { write: (line) => (seen += line) });
    const { request } = await serve({ server: { tokens } }, { logger });
    await request("POST", "/api/v1/processes", { name: "a" }, bearer(tokens.admin));
    for (const token of [...Object.values(tokens), "wrong-secret"]) {
      for (const path of ["/api/v1/processes/a/config", `/metrics?token=${token}`, "/api/v1/openapi.json", "/"]) {
        const { text } = await request("GET", path, undefined, bearer(token));
        seen += text;
      }
    }
    expect(seen).toContain('"status":401');
    expect(seen).not.toContain("-secret");
  });
});

describe("without tokens", () => {
  test("only this machine's names, and the server's own pages, are answered", async () => {
    const { url } = await serve();
    const { host, port } = new URL(url);
    for (const [headers, status] of [
      [{ host: `localhost:${port}` }, 200],
      [{ host: `[::1]:${port}` }, 200],
      [{ origin: `http://${host}` }, 200],
      [{ host: "shop.example" }, 403],
      [{ host: `127.0.0.1.shop.example:${port}` }, 403],
      [{ host: "localhost.shop.example" }, 403],
      [{ origin: "https://shop.example" }, 403],
      [{ origin: "http://127.0.0.1:1" }, 403],
      [{ origin: "null" }, 403],
    ] as const) {
      expect(await statusWith(`${url}/agents/health`, headers), JSON.stringify(headers)).toBe(status);
    }
  });

  test("a page from elsewhere can send nothing, and gets no CORS header", async () => {
    const { request } = await serve();
    const headers = { origin: "https://shop.example", "access-control-request-method": "POST" };
    for (const method of ["POST", "OPTIONS"]) {
      const answer = await request(method, "/api/v1/events", '{"type":"heartbeat"}', headers);
      expect([answer.status, answer.headers.get("access-control-allow-origin")]).toEqual([403, null]);
    }
    expect((await request("GET", "/api/v1/processes")).body.total).toBe(0);
  });

  test.each([{ host: "0.0.0.0" }, { host: "::" }, { metricsAddr: "0.0.0.0:0" }, { metricsAddr: ":0" }])(
    "it refuses to start with %o",
    async (server) => {
      await expect(serve({ server })).rejects.toThrow(/needs a token. Set TELLTALE_ADMIN_TOKEN/);
    },
  );
});

test("with a token, any address may be listened on", () => {
  expect(() => new Access({ ingest: "x" }).checkListening({ host: "0.0.0.0", port: 4318 })).not.toThrow();
});

test("tokens come from their own variables, then the config, then TELLTALE_TOKEN", () => {
  const env = { TELLTALE_ADMIN_TOKEN: "a\n", TELLTALE_READ_TOKEN: "", TELLTALE_INGEST_TOKEN: "i", TELLTALE_TOKEN: "t" };
  expect(findTokens(tokens, env)).toEqual({ admin: "a", read: tokens.read, ingest: "i" });
  expect(findTokens(tokens, { TELLTALE_TOKEN: "t" })).toEqual(tokens);
  expect(findTokens({}, { TELLTALE_TOKEN: "t" })).toEqual({ admin: "t" });
});

test("a token that cannot be sent, or that would make senders admins, is refused", () => {
  expect(() => findTokens({}, { TELLTALE_TOKEN: "two words" })).toThrow("TELLTALE_TOKEN must be ASCII");
  expect(() => findTokens({ ingest: "t" }, { TELLTALE_TOKEN: "t" })).toThrow("same as the admin token");
});
