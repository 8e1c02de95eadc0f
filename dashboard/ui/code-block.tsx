import type { JSX } from "preact";
import { Button } from "./button.js";
import { toast } from "./toast.js";
import "./code-block.css";

export function CodeBlock({ children }: { children: string }): JSX.Element {
  async function copy(): Promise<void> {
    try {
      await navigator.clipboard.writeText(children);
      toast("Copied");
    } catch {
      toast("The browser does not let this page copy. Select the text instead.", "bad");
    }
  }
  return (
    <div class="code-block">
      <pre>{children}</pre>
      <Button variant="quiet" icon="copy" label="Copy" onClick={copy} />
    </div>
  );
}
