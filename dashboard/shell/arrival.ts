import type { RefObject } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";

/** How far each entry of the history was scrolled, by the id in its state. */
const offsets = new Map<unknown, number>();

history.scrollRestoration = "manual";
addEventListener("scroll", () => history.state && offsets.set(history.state, scrollY), { passive: true });

/** Does for a new view what a page load would: starts at the top, or where Back left off, and moves the focus there. */
export function useArrival(path: string, main: RefObject<HTMLElement | null>): void {
  const isFirst = useRef(true);
  useLayoutEffect(() => {
    if (!isFirst.current) {
      // The view may have placed the focus itself.
      if (!main.current?.contains(document.activeElement)) main.current?.focus({ preventScroll: true });
      scrollTo(0, offsets.get(history.state) ?? 0);
    }
    isFirst.current = false;
  }, [path]);
  useLayoutEffect(() => {
    if (history.state === null) history.replaceState(performance.timeOrigin + performance.now(), "");
  });
}
