import { expect, test, vi } from "vitest";
import { destinationWith, startDesk } from "../../../test/notices.js";
import { startReceiver } from "../../../test/receivers.js";
import { postJson } from "../../guard/notify/post.js";
import { isPublicAddress, publicTransport } from "./public-transport.js";

// Other addresses are only ever classified. Whatever is posted goes to the test's own server, even if the guard fails.
const LOOPBACK = [{ address: "127.0.0.1", family: 4 }];
const post = (url, transport) => postJson(destinationWith({ url }), "{}", { now: Date.now, transport });

test.each([
  ...["0.0.0.0", "10.1.2.3", "100.64.0.1", "127.0.0.2", "169.254.1.1", "172.31.255.255", "192.168.0.1", "198.18.0.1"],
  ...["224.0.0.1", "255.255.255.255", "::", "::1", "fd00::1", "fe80::1%eth0", "ff02::1", "2001:db8::1"],
  ...["::ffff:10.0.0.1", "::ffff:a00:1", "::a00:1", "64:ff9b::a00:1", "2002:a00:1::", "0x8080808", "example.com", ""],
])("%s is not public", (address) => {
  expect(isPublicAddress(address)).toBe(false);
});

test.each(["8.8.8.8", "172.32.0.1", "100.128.0.1", "2606:4700::1111"])("%s is public", (address) => {
  expect(isPublicAddress(address)).toBe(true);
});

test.each(["127.0.0.1", "2130706433", "0x7f.1", "[::ffff:127.0.0.1]", "localhost"])(
  "the host %s is refused before any connection",
  async (host) => {
    const { port, requests } = await startReceiver();
    const outcome = await post(
      `http://${host}:${port}/`,
      publicTransport(async () => LOOPBACK),
    );
    expect(outcome).toMatchObject({ result: "impossible", reason: expect.stringContaining("allowPrivateWebhooks") });
    expect(requests).toEqual([]);
  },
);

test("each connection uses the addresses that were checked for it, and all of them must pass", async () => {
  const { port, requests } = await startReceiver(() => 202);
  const resolve = vi.fn().mockResolvedValueOnce(LOOPBACK);
  resolve.mockResolvedValueOnce([...LOOPBACK, { address: "::ffff:127.0.0.1", family: 6 }]);
  const transport = publicTransport(resolve, (address) => address === "127.0.0.1");
  expect(await post(`http://localhost:${port}/`, transport)).toEqual({ result: "sent", reason: "it answered 202" });
  expect(await post(`http://localhost:${port}/`, transport)).toMatchObject({ result: "impossible" });
  expect([requests.length, resolve.mock.calls]).toEqual([1, [["localhost"], ["localhost"]]]);
});

test("a name that does not resolve may do so later", async () => {
  const { port } = await startReceiver();
  const transport = publicTransport(() => Promise.reject(Object.assign(new Error("no"), { code: "ENOTFOUND" })));
  const reason = "it could not be reached (ENOTFOUND)";
  expect(await post(`http://localhost:${port}/`, transport)).toEqual({ result: "unavailable", reason });
});

test.each([
  ["from the API is guarded", true, false, "dead"],
  ["from the API may be private if the operator allows it", true, true, "sent"],
  ["from the file is trusted", false, false, "sent"],
])("an escalation URL %s", async (_, fromApi, allowPrivateWebhooks, status) => {
  const { url, requests } = await startReceiver();
  const health = { escalation: { webhookUrl: url } };
  const notifications = [{ url, events: ["health.escalated"] }];
  const desk = await startDesk({ notifications, server: { allowPrivateWebhooks }, ...(!fromApi && { health }) });
  await desk.saveAgent({}, { overrides: fromApi ? { health } : {} });
  await desk.announce("health.escalated");
  await desk.start({ resolve: async () => LOOPBACK }).idle();
  expect(await desk.deliveries()).toMatchObject([{ status: "sent" }, { destination: "escalation of orders", status }]);
  expect(requests).toHaveLength(status === "sent" ? 2 : 1);
});
