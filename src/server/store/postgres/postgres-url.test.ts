import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { chmodSync, chownSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { describeWithPostgres } from "../../../../test/programs.js";
import { connectPostgres } from "./postgres.js";
import { parsePostgresUrl } from "./postgres-url.js";

const URL = "postgres://me:hunter2@db/fleet";

test.each([
  ["postgres://me:hunter2@one:5432,two:5432/fleet", {}, "several hosts"],
  [`${URL}?host=one,two`, {}, "several hosts"],
  [`${URL}?sslrootcert=system&sslmode=require`, {}, "needs sslmode=verify-full"],
  [`${URL}?sslrootcert=system`, { PGSSLMODE: "prefer" }, "needs sslmode=verify-full"],
  [`${URL}?require_auth=scram-sha-256`, {}, "has require_auth"],
  [`${URL}?gssencmode=require`, {}, "as its gssencmode"],
  [`${URL}?channel_binding=hunter2`, {}, "as its channel_binding"],
  [`${URL}?connect_timeout=5s`, {}, "connect_timeout in whole seconds"],
  [URL, { PGSSLCRL: "revoked.pem" }, "PGSSLCRL is set"],
  [URL, { PGGSSENCMODE: "require" }, "as its gssencmode"],
])("%s with %j is refused by name", (url, env, message) => {
  expect(() => parsePostgresUrl(url, env)).toThrow(message);
  expect(() => parsePostgresUrl(url, env)).not.toThrow("hunter2");
});

test.each([
  ["sslrootcert=system", {}, { sslMode: "verify-full" }],
  ["", { PGSSLROOTCERT: "system", PGCHANNELBINDING: "require" }, { sslMode: "verify-full", channelBinding: "require" }],
  ["sslmode=disable&sslmode=require", { PGSSLMODE: "prefer" }, { sslMode: "require" }],
  ["pgbouncer=true", { PGCONNECT_TIMEOUT: "15" }, { isPooled: true, connectMs: 15_000 }],
])("?%s with %j gives %j", (query, env, address) => {
  expect(parsePostgresUrl(`${URL}?${query}`, env)).toMatchObject(address);
});

const PATIENT = { timeouts: { waitMs: 600_000, idleMs: 600_000 } };
const connect = async (url) => (await connectPostgres(url, PATIENT)).connections.close();

test("connect_timeout ends the wait for a server that says nothing", async () => {
  const server = createServer((socket) => socket.on("error", () => {}).resume()).listen(0, "127.0.0.1");
  onTestFinished(() => void server.close());
  await once(server, "listening");
  await expect(connect(`postgres://me@127.0.0.1:${server.address().port}/x?connect_timeout=1`)).rejects.toThrow(
    "timeout",
  );
});

describeWithPostgres("the parameters of a URL", (postgres) => {
  const using = (parameters) => connect(`${postgres.newStoreUrl()}&${parameters}`);

  test("target_session_attrs is checked", async () => {
    await using("target_session_attrs=read-write&connect_timeout=60&application_name=fleet");
    await expect(using("target_session_attrs=standby")).rejects.toThrow("target_session_attrs=standby");
    const readOnly = "options=-c default_transaction_read_only=on";
    await expect(using(`target_session_attrs=read-write&${readOnly}`)).rejects.toThrow(
      "target_session_attrs=read-write",
    );
  });

  test("channel_binding=require and sslrootcert=system refuse what they forbid", { timeout: 120_000 }, async () => {
    const refusal = "channel_binding=require asks for";
    await expect(using("channel_binding=require")).rejects.toThrow(refusal);

    const [key, certificate, access] = ["server.key", "server.crt", "pg_hba.conf"].map((name) =>
      join(postgres.folder, name),
    );
    const request = "req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -subj /CN=db".split(" ");
    execFileSync("openssl", [...request, "-keyout", key, "-out", certificate], { stdio: "pipe" });
    const { uid, gid } = statSync(postgres.folder);
    chownSync(key, uid, gid);
    chmodSync(key, 0o600);
    const reload = () => postgres.query(postgres.newStoreUrl(), "select pg_reload_conf()");
    await postgres.query(postgres.newStoreUrl(), "alter system set ssl = on");
    await reload();
    await vi.waitFor(() => using("sslmode=require&channel_binding=require"), 30_000);
    await expect(using("sslrootcert=system")).rejects.toThrow("certificate that cannot be trusted");

    const rules = readFileSync(access, "utf8");
    for (const method of ["password", "trust"]) {
      writeFileSync(access, rules.replaceAll("scram-sha-256", method));
      await postgres.restart();
      await using("sslmode=require");
      await expect(using("sslmode=require&channel_binding=require")).rejects.toThrow(refusal);
    }
  });
});
