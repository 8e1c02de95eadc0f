import { expect, test } from "vitest";
import { excerpt } from "../../events/excerpt.js";
import { previewArguments, safePreview } from "../call.js";
import { arePatternsAlike, errorPattern } from "./error-pattern.js";

/** An error alone, or with the arguments of its call. */
function patternOf(failure) {
  const [error, args] = [failure].flat();
  return errorPattern(excerpt(error), safePreview(previewArguments(args, undefined)));
}

const missing = (names: string[]) => names.map((name) => `stat: cannot read '${name}': No such file or directory`);
const edit = (text: string) => [`Nothing was replaced. Looked for: ${text}`, { path: "pkg/".repeat(30), old: text }];
const LONG_CODE = '\tif total > limit {\n\t\treturn errors.New("over the limit")\n\t}\n'.repeat(20);

test.each([
  ["addresses", "connect ECONNREFUSED 10.0.3.7:5432", "connect ECONNREFUSED 172.16.0.12:6432"],
  ["hosts", "getaddrinfo ENOTFOUND eu.db.example.com", "getaddrinfo ENOTFOUND cache"],
  ["durations", "Timed out after 30012 ms", "Timed out after 1.5 ms"],
  ["paths", "EACCES: permission denied, open '/srv/a b/c.txt'", "EACCES: permission denied, open 'C:\\data\\d.csv'"],
  ["request ids", "Overloaded (request id abcdef)", "Overloaded (request id 9f3k2x)"],
  ["times", "Token expired at 2026-03-01T09:00:00Z", "Token expired at 2026-04-11T17:30:12Z"],
  ["mail addresses", "Mailbox ana@example.com is full", "Mailbox bo@example.org is full"],
  ["names in quotes", 'relation "orders" does not exist', 'relation "line items" does not exist'],
  ["names of what is missing", "OperationalError: no such table: auth_user", "OperationalError: no such table: orders"],
  [
    "ids in JSON",
    '{"error":{"type":"overloaded_error"},"request_id":"req_aBcD"}',
    '{"error":{"type":"overloaded_error"},"request_id":"req_zzQ9"}',
  ],
  [
    "a field of JSON",
    '{"error":"database unavailable","tenant":"north"}',
    '{"error":"database unavailable","tenant":"south west"}',
  ],
  ["a key's value", "DETAIL: Key (name)=(north) already exists.", "DETAIL: Key (name)=(south west) already exists."],
  [
    "a query",
    "select a from orders where b is null - Pool is full",
    "insert into carts (c) values (true) - Pool is full",
  ],
  ["parameters", "Failed query: call audit() params: north", "Failed query: call audit() params: south,west"],
  ["dates", "Retry after Sun, 09 Sep 2029 10:00:00 GMT", "Retry after Mon, 01 Oct 2029 11:30:00 GMT"],
  ["ids in hex", "Lost the job 4f9a01bc", "Lost the job fadebeef"],
  ["numbers that look like a status", "Order 404 is locked for 500 ms", "Order 7 is locked for 12 ms"],
  ["code in backticks", "No match for `let a = b + c;` in the file", "No match for `return x` in the file"],
  ["the number of complaints", missing(["a"]).join("\n"), missing(["bb", "c", "dddd", "e", "f", "g"]).join("\n")],
  ["an argument", ["No customer Ana Lima", { name: "Ana Lima" }], ["No customer Bodil", { name: "Bodil" }]],
  ["a long argument that is cut", edit(LONG_CODE), edit("for each := range all {\n\tsum += each\n}")],
])("errors that differ in %s have one pattern", (_, one, other) => {
  expect(patternOf(one)).toBe(patternOf(other));
});

test.each([
  ["HTTP 401 from the gateway", "HTTP 503 from the gateway"],
  ["GET /orders returned 404", "GET /orders returned 503"],
  ["API responded with 401", "API responded with 429"],
  ["Request failed (404)", "Request failed (502)"],
  ["Client error '401 Unauthorized' for the shop", "Client error '403 Forbidden' for the shop"],
  ["ORA-00001", "ORA-12541"],
  ["connect ECONNREFUSED 10.0.3.7:5432", "connect ETIMEDOUT 10.0.3.7:5432"],
  ["KeyError: 'total'", "IndexError: 'total'"],
  ["error: rate_limit_exceeded", "error: invalid_api_key"],
  ['{"error":"quota exceeded"}', '{"error":"access denied"}'],
  ["Upstream said: 'the card has been declined'", "Upstream said: 'the service is shutting down'"],
  ["find: missing argument to `-exec'", "find: unknown predicate `-exec'"],
  ["`deploy' failed: the disk is full", "`deploy' failed: the key has expired"],
  [
    ["the disk is full again", { script: "fail('the disk is full again')" }],
    ["the key has now expired", { script: "fail('the key has now expired')" }],
  ],
])("%j and %j are two causes", (one, other) => {
  expect(patternOf(one)).not.toBe(patternOf(other));
});

test("a pattern still reads as the error", () => {
  expect(patternOf("Error 503: upstream 10.0.0.4:80 is down (request id 8f2c1a)")).toBe(
    "Error 503: upstream … is down (request id …)",
  );
  expect(patternOf('{"status":503,"error":{"message":"Ledger \\"eu\\" is locked"}}')).toBe(
    "status: 503, error: message: Ledger … is locked",
  );
  expect(patternOf("Error code: 529 - {'type': 'overloaded_error'}")).toBe("Error code: 529 - type: overloaded_error");
  expect(patternOf(edit(LONG_CODE))).toBe("Nothing was replaced. Looked for: …");
});

test.each([
  ["could not connect to the …", "could not connect to the server", true],
  [
    `Gave up on … ${"after many tries ".repeat(4)}since`,
    `Gave up on … ${"after many tries ".repeat(4)}since it was`,
    true,
  ],
  ["the disk is full", "the disk is missing", false],
  ["the shop returned …", "the shop returned 503", false],
  ["connect … to the shop", "connect ETIMEDOUT to the shop", false],
  ["failed: …", "failed: locked", false],
  ["No … for the …", "No room for the order", false],
])("whether %j and %j are alike is %s", (one, other, expected) => {
  expect(arePatternsAlike(one, other)).toBe(expected);
});
