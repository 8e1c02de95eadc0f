import { useLayoutEffect, useRef } from "preact/hooks";

/** Keys of the whole page, by `KeyboardEvent.key`. They rest while someone types or a dialog is open. */
export function useShortcuts(actions: Record<string, () => void>): void {
  const latest = useRef(actions);
  latest.current = actions;
  useLayoutEffect(() => {
    const onKey = (event: KeyboardEvent): void => {
      const action = latest.current[event.key];
      if (!action || event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey) return;
      if (event.target instanceof Element && event.target.closest("input, textarea, select")) return;
      if (document.querySelector("dialog[open]")) return;
      event.preventDefault();
      action();
    };
    // The shell listens on the window, so a view's own key comes first.
    document.addEventListener("keydown", onKey);
    return () => document.removeEventListener("keydown", onKey);
  }, []);
}
