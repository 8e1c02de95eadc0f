import { useLayoutEffect, useRef } from "preact/hooks";
import { readStored } from "../data/browser-storage.js";
import { Observable } from "../data/observable.js";

/** Single keys get in the way of speech input, so they can be turned off. */
export const shortcutsAreOn = new Observable(readStored("localStorage", "shortcuts") !== "off");

/**
 * Keys of the whole page, by `KeyboardEvent.key`. They rest while someone types or a dialog is open.
 * The shell listens on the window, so a view's own key comes first.
 */
export function useShortcuts(actions: Record<string, () => void>, target: EventTarget = document): void {
  const latest = useRef(actions);
  latest.current = actions;
  useLayoutEffect(() => {
    const onKey = (event: Event): void => {
      if (!(event instanceof KeyboardEvent) || !shortcutsAreOn.value) return;
      const action = latest.current[event.key];
      if (!action || event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey) return;
      if (event.target instanceof Element && event.target.closest("input, textarea, select")) return;
      if (document.querySelector("dialog[open]")) return;
      event.preventDefault();
      action();
    };
    target.addEventListener("keydown", onKey);
    return () => target.removeEventListener("keydown", onKey);
  }, [target]);
}
