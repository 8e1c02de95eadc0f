type Area = "localStorage" | "sessionStorage";

export function readStored(area: Area, name: string): string | undefined {
  try {
    return window[area].getItem(keyOf(name)) ?? undefined;
  } catch {
    return undefined;
  }
}

export function writeStored(area: Area, name: string, value: string | undefined): void {
  try {
    if (value === undefined) window[area].removeItem(keyOf(name));
    else window[area].setItem(keyOf(name), value);
  } catch {
    // A browser may forbid storage. The value then lasts until the page is loaded again.
  }
}

/** Two servers may share an origin behind a proxy. */
function keyOf(name: string): string {
  return `telltale:${location.pathname}:${name}`;
}
