import type { RefObject } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";

/** Where the reader was in a view. */
interface Bookmark {
  offset?: number;
  /** The link of the row that last had the focus. */
  row?: string;
}

const ROW_LINK = "a[data-row]";
const OWN_MOVES = ["wheel", "pointerdown", "keydown"];

/** For each entry of the history, by the id in its state. */
const bookmarks = new Map<unknown, Bookmark>();

function note(change: Bookmark): void {
  if (history.state) bookmarks.set(history.state, { ...bookmarks.get(history.state), ...change });
}

history.scrollRestoration = "manual";
addEventListener("scroll", () => note({ offset: scrollY }), { passive: true });
addEventListener("focusin", ({ target }) => {
  const link = target instanceof Element && target.closest("tr, li")?.querySelector<HTMLAnchorElement>(ROW_LINK);
  if (link) note({ row: link.href });
});

/** Does for a new view what a page load would: starts at the top, or where Back left off, and moves the focus there. */
export function useArrival(path: string, main: RefObject<HTMLElement | null>): void {
  const isFirst = useRef(true);
  useLayoutEffect(() => {
    const view = isFirst.current ? null : main.current;
    isFirst.current = false;
    if (view === null) return undefined;
    // The view may have placed the focus itself.
    if (!view.contains(document.activeElement)) view.focus({ preventScroll: true });
    const bookmark = bookmarks.get(history.state);
    if (bookmark) return returnTo(bookmark, view);
    scrollTo(0, 0);
    return undefined;
  }, [path]);
  useLayoutEffect(() => {
    if (history.state === null) history.replaceState(performance.timeOrigin + performance.now(), "");
  });
}

/** A view that is loading lacks its height and rows, so this goes on until it has them or the reader moves. */
function returnTo({ offset = 0, row }: Bookmark, view: HTMLElement): () => void {
  const ended = new AbortController();
  const changes = new MutationObserver(restore);
  function end(): void {
    changes.disconnect();
    ended.abort();
  }
  function restore(): void {
    scrollTo(0, offset);
    const link = [...view.querySelectorAll<HTMLAnchorElement>(ROW_LINK)].find(({ href }) => href === row);
    link?.focus({ preventScroll: true });
    if (view.querySelector(".loading-state") === null) end();
  }
  changes.observe(view, { childList: true, subtree: true });
  for (const type of OWN_MOVES) addEventListener(type, end, { signal: ended.signal, passive: true });
  restore();
  return end;
}
