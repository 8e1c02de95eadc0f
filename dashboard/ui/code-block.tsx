import type { JSX } from "preact";
import { Button } from "./button.js";
import { toast } from "./toast.js";
import "./code-block.css";

/** Long lines wrap, unless it `scrolls`, which suits a command. */
export function CodeBlock({ children, scrolls }: { children: string; scrolls?: boolean }): JSX.Element {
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
      <pre class={scrolls ? "code-scrolling" : undefined} tabIndex={scrolls ? 0 : undefined}>
        {children}
      </pre>
      <Button variant="quiet" icon="copy" label="Copy" onClick={copy} />
    </div>
  );
}
