import fc from "fast-check";

function fail(): never {
  throw new Error("it cannot be read");
}

export function revokedProxy() {
  const { proxy, revoke } = Proxy.revocable({}, {});
  revoke();
  return proxy;
}

export function withThrowingGetter<Fields extends object>(fields: Fields, name: string) {
  return Object.defineProperty({ ...fields }, name, { enumerable: true, get: fail });
}

function cycle() {
  const node = { children: [] };
  node.children.push(node, node);
  return node;
}

function nested(depth: number) {
  let value = {};
  for (let level = 0; level < depth; level++) value = { value };
  return value;
}

const MAKERS = [
  cycle,
  revokedProxy,
  () => withThrowingGetter({ id: 1 }, "error"),
  () => withThrowingGetter({}, "then"),
  () => new Proxy({}, { get: fail, ownKeys: fail, has: fail, getPrototypeOf: fail }),
  () => ({ toJSON: fail, toString: fail }),
  () => Object.defineProperty(new Error(), "message", { get: fail }),
  () => Object.assign(new Error(), { message: Symbol("message") }),
  () => new Error("no", { cause: cycle() }),
  () => Object.create(null),
  () => JSON.parse('{"__proto__":{"ok":false},"constructor":1}'),
  () => nested(5000),
  () => 2n ** 80n,
  () => Symbol("name"),
  () => new Date(0),
  () => new Date(Number.NaN),
  () => Buffer.from([0xff, 0, 0xfe]),
  () => new Map([[cycle(), new Set([1n])]]),
  () => new WeakMap(),
  () => Promise.resolve(1),
  () => fail,
  () => Number.NaN,
  () => Number.MAX_VALUE,
  () => "\ud800\u0000\u001b[2J",
  () => "long ".repeat(5000),
  () => "__proto__",
  () => undefined,
];

/** Makes one of the values that break a careless copy. They come in functions, since fast-check cannot print some. */
export const awkwardValue = fc.constantFrom<() => unknown>(...MAKERS);

/** Makes any JSON, or any awkward value, bare or inside something plain. */
export const anyValue = fc.oneof(
  fc.jsonValue({ maxDepth: 3 }).map((value) => () => value),
  awkwardValue,
  awkwardValue.map((make) => () => ({ list: [make()], error: make() })),
);
