import type { ComponentChildren, JSX } from "preact";
import { useId, useLayoutEffect, useRef } from "preact/hooks";
import { Button } from "./button.js";
import "./dialog.css";

interface DialogProps {
  title: string;
  onClose(): void;
  /** Buttons, the main one last. */
  actions?: ComponentChildren;
  children: ComponentChildren;
}

/** Open for as long as it is rendered. The browser traps the focus, and gives it back. */
export function Dialog({ title, onClose, actions, children }: DialogProps): JSX.Element {
  const dialog = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  useLayoutEffect(() => {
    const element = dialog.current;
    element?.showModal();
    return () => element?.close();
  }, []);
  return (
    <dialog ref={dialog} class="dialog" aria-labelledby={titleId} onClose={onClose}>
      <h2 id={titleId}>{title}</h2>
      <div class="stack">{children}</div>
      {actions && <div class="dialog-actions">{actions}</div>}
      <div class="dialog-close">
        <Button variant="quiet" icon="close" label="Close" onClick={onClose} />
      </div>
    </dialog>
  );
}
