import type { ComponentChildren, JSX } from "preact";
import { OrchestrationError } from "../../src/guard/client/orchestration-error.js";
import { liveState } from "../data/live.js";
import { useObservable } from "../data/observable.js";
import type { Data } from "../data/use-data.js";
import type { Tone } from "./badge.js";
import { Button } from "./button.js";
import { Icon, type IconName } from "./icon.js";
import { Text } from "./text.js";
import "./states.css";

interface MessageProps {
  icon?: IconName;
  tone?: Tone;
  action?: ComponentChildren;
  children?: ComponentChildren;
}

export function EmptyState(props: MessageProps & { title: string }): JSX.Element {
  const { icon = "info", tone = "neutral", title, action, children } = props;
  return (
    <div class={`empty-state tone-${tone}`}>
      <span class="empty-state-icon">
        <Icon name={icon} size={20} />
      </span>
      <p class="empty-state-title">{title}</p>
      {children && <p class="muted wrap">{children}</p>}
      {action && <div class="cluster">{action}</div>}
    </div>
  );
}

/** A line that stands out from the page, such as why an agent is suspended. */
export function Callout({ icon = "info", tone = "neutral", action, children }: MessageProps): JSX.Element {
  return (
    <div class={`callout tone-${tone}`}>
      <Icon name={icon} />
      <div class="wrap">{children}</div>
      {action}
    </div>
  );
}

export function ErrorState({ error, onRetry }: { error: Error; onRetry?(): void }): JSX.Element {
  const isMissing = error instanceof OrchestrationError && error.code === "not_found";
  const retry = onRetry && !isMissing && (
    <Button icon="refresh" onClick={onRetry}>
      Try again
    </Button>
  );
  return (
    <div role="alert">
      <EmptyState
        icon={isMissing ? "search" : "warning"}
        tone={isMissing ? "neutral" : "bad"}
        title={isMissing ? "Not found" : "This could not be loaded"}
        action={retry}
      >
        <Text>{error.message}</Text>
      </EmptyState>
    </div>
  );
}

export function LoadingState({ rows = 4 }: { rows?: number }): JSX.Element {
  return (
    <div class="loading-state" role="status">
      <span class="visually-hidden">Loading</span>
      {Array.from({ length: rows }, (_, row) => (
        <div key={row} />
      ))}
    </div>
  );
}

interface LoadedProps<Value> {
  data: Data<Value>;
  /** Of the placeholder. */
  rows?: number;
  children(value: Value): ComponentChildren;
}

/** The value once it is there; until then a placeholder or the error. It says so when the value is out of date. */
export function Loaded<Value>({ data, rows, children }: LoadedProps<Value>): JSX.Element {
  const { value, error, reload } = data;
  // The shell already tells of a lost connection, once for the whole page.
  const isCutOff = useObservable(liveState) === "disconnected";
  if (value === undefined) return error ? <ErrorState error={error} onRetry={reload} /> : <LoadingState rows={rows} />;
  const retry = (
    <Button small onClick={reload}>
      Try again
    </Button>
  );
  return (
    <>
      {error && !isCutOff && (
        <Callout tone="warn" icon="warning" action={retry}>
          This may be out of date. <Text>{error.message}</Text>
        </Callout>
      )}
      {children(value)}
    </>
  );
}
