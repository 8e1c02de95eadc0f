import { useLayoutEffect } from "preact/hooks";
import { printable } from "../../src/core/events/printable.js";
import { Observable, useObservable } from "../data/observable.js";
import { hrefOf, parseRoute, type Query, type Route } from "./route.js";

export const route = new Observable<Route>(parseRoute(location.hash));
addEventListener("hashchange", () => route.set(parseRoute(location.hash)));

export function useRoute(): Route {
  return useObservable(route);
}

export function navigate(href: string): void {
  location.hash = href;
}

/** This view's URL with some of its query changed. */
export function hrefWith(change: Query): string {
  const { path, query } = route.value;
  return hrefOf(path, {
    ...Object.fromEntries([...query.keys()].map((name) => [name, query.getAll(name)])),
    ...change,
  });
}

/** Changes the query in place, so that Back leaves the view instead of undoing each keystroke. */
export function setQuery(change: Query): void {
  const href = hrefWith(change);
  route.set(parseRoute(href));
  try {
    history.replaceState(history.state, "", href);
  } catch {
    // Safari limits how often. The next change brings the URL up to date.
  }
}

/** The most specific part first. */
export function useTitle(...parts: string[]): void {
  const title = [...parts.map(printable), "Telltale"].join(" · ");
  useLayoutEffect(() => {
    document.title = title;
  }, [title]);
}
