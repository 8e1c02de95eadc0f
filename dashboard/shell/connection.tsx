import type { JSX } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import { OrchestrationError } from "../../src/guard/client/orchestration-error.js";
import { followServer, type LiveState, liveState } from "../data/live.js";
import { useObservable } from "../data/observable.js";
import type { Tone } from "../ui/badge.js";
import { Button } from "../ui/button.js";
import { Icon } from "../ui/icon.js";
import { checkAccess } from "./access.js";

const LOOKS: Record<LiveState, { label: string; tone: Tone }> = {
  connecting: { label: "Connecting", tone: "neutral" },
  live: { label: "Live", tone: "good" },
  disconnected: { label: "Disconnected", tone: "bad" },
};

/** Follows the server while the tab is on show. Returns the function that tries again at once. */
export function useLiveConnection(): () => void {
  const [attempt, setAttempt] = useState(0);
  const reconnect = (): void => setAttempt((count) => count + 1);
  useEffect(() => {
    const ended = new AbortController();
    const { signal } = ended;
    document.addEventListener("visibilitychange", reconnect, { signal });
    for (const type of ["online", "offline"]) addEventListener(type, reconnect, { signal });
    // A browser has six connections to a server, so six tabs that each held a stream would hang the next.
    if (document.hidden) liveState.set("connecting");
    else void followServer(signal, onFailure);
    return () => ended.abort();
  }, [attempt]);
  return reconnect;
}

function onFailure(error: unknown): void {
  if (error instanceof OrchestrationError && (error.status === 401 || error.status === 403)) void checkAccess();
}

export function LiveIndicator(): JSX.Element {
  const state = useObservable(liveState);
  const { label, tone } = LOOKS[state];
  return (
    <span class={`live-indicator live-${state} tone-${tone}`} role="status">
      <span>{label}</span>
    </span>
  );
}

export function ConnectionBanner({ onRetry }: { onRetry(): void }): JSX.Element | null {
  const isCutOff = useObservable(liveState) === "disconnected";
  const since = useMemo(() => new Date().toLocaleTimeString(undefined, { timeStyle: "short" }), [isCutOff]);
  if (!isCutOff) return null;
  return (
    <div class="banner banner-sticky tone-bad" role="alert">
      <Icon name="warning" />
      <p>
        <strong>No connection to the server since {since}.</strong> What you see may be out of date. Reconnecting…
      </p>
      <Button small onClick={onRetry}>
        Try now
      </Button>
    </div>
  );
}
