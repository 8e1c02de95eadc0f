import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { messageOf } from "../../src/core/events/printable.js";
import { useSession } from "../data/session.js";
import { Button, type ButtonProps } from "../ui/button.js";
import { toast } from "../ui/toast.js";

export const READ_ONLY = "The read token cannot change anything. Sign in with the admin token.";

/** A button that changes something. Where it cannot, it says why, and stays within reach of the keyboard to do so. */
export function WriteButton({ unavailable, ...button }: ButtonProps & { unavailable?: string }): JSX.Element {
  const reason = useSession().canWrite ? unavailable : READ_ONLY;
  return <Button {...button} busy={button.busy || reason !== undefined} title={reason ?? button.title} />;
}

export interface Action {
  isBusy: boolean;
  /** `work` gives the words that tell of its success. */
  run(work: () => Promise<string>): Promise<void>;
}

/** Tells how a change went. */
export function useAction(): Action {
  const [isBusy, setBusy] = useState(false);
  async function run(work: () => Promise<string>): Promise<void> {
    setBusy(true);
    try {
      toast(await work());
    } catch (error) {
      toast(messageOf(error), "bad");
    } finally {
      setBusy(false);
    }
  }
  return { isBusy, run };
}
