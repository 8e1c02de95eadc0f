/** The target with some members replaced. The target is not changed, and its own methods still run on it. */
export function overlay<Target extends object>(target: Target, members: object): Target {
  // The proxy wraps an object that inherits from the target, since a proxy cannot replace members of a frozen object.
  return new Proxy(Object.create(target) as Target, {
    get(_proxied, key): unknown {
      if (Object.hasOwn(members, key)) return Reflect.get(members, key);
      const value: unknown = Reflect.get(target, key);
      return typeof value === "function" && key !== "constructor" ? value.bind(target) : value;
    },
  });
}
