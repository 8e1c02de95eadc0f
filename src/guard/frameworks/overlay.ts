/** The target with some members replaced. The target is not changed, and its own methods still run on it. */
export function overlay<Target extends object>(target: Target, members: object): Target {
  // The proxy stands on an heir, since it could not replace the members of a frozen target.
  return new Proxy(Object.create(target) as Target, {
    get(_heir, key): unknown {
      if (Object.hasOwn(members, key)) return Reflect.get(members, key);
      const value: unknown = Reflect.get(target, key);
      return typeof value === "function" && key !== "constructor" ? value.bind(target) : value;
    },
  });
}
