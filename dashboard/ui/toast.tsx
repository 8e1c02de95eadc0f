import type { JSX } from "preact";
import { Observable, useObservable } from "../data/observable.js";
import { Button } from "./button.js";
import { Icon } from "./icon.js";
import { Text } from "./text.js";
import "./toast.css";

interface Toast {
  id: number;
  message: string;
  tone: "good" | "bad";
}

const SHOWN_MS = 5000;
const MAX_TOASTS = 3;
const toasts = new Observable<readonly Toast[]>([]);
let lastId = 0;

/** Tells how an action went. A failure stays until it is dismissed. */
export function toast(message: string, tone: Toast["tone"] = "good"): void {
  const id = ++lastId;
  toasts.set([...toasts.value, { id, message, tone }].slice(-MAX_TOASTS));
  if (tone === "good") setTimeout(() => dismiss(id), SHOWN_MS);
}

function dismiss(id: number): void {
  toasts.set(toasts.value.filter((each) => each.id !== id));
}

export function Toasts(): JSX.Element {
  return (
    <div class="toasts" aria-live="polite">
      {useObservable(toasts).map(({ id, message, tone }) => (
        <div key={id} class={`toast tone-${tone}`}>
          <Icon name={tone === "good" ? "check-circle" : "octagon"} />
          <Text>{message}</Text>
          <Button variant="quiet" small icon="close" label="Dismiss" onClick={() => dismiss(id)} />
        </div>
      ))}
    </div>
  );
}
