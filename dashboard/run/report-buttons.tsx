import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { messageOf } from "../../src/core/events/printable.js";
import { api } from "../data/session.js";
import { Button } from "../ui/button.js";
import { toast } from "../ui/toast.js";

const EXTENSIONS = { html: "html", markdown: "md", events: "jsonl" };
/** Some browsers read the file only once the person has said where to save it. */
const KEPT_MS = 60_000;

/** A plain link could not carry the token, so the page fetches the report and hands it over. */
export function ReportButtons({ agent, run }: { agent: string; run: string }): JSX.Element {
  const [isBusy, setBusy] = useState(false);

  async function download(format: keyof typeof EXTENSIONS): Promise<void> {
    setBusy(true);
    try {
      const name = `telltale-${agent}-${run}`.replace(/[^\p{L}\p{N}_-]+/gu, "-").slice(0, 120);
      const text = format === "events" ? api().exportRun(agent, run) : api().getRunReport(agent, run, { format });
      save(`${name}.${EXTENSIONS[format]}`, await text);
    } catch (error) {
      toast(`The ${format === "events" ? "events" : "report"} could not be downloaded. ${messageOf(error)}`, "bad");
    } finally {
      setBusy(false);
    }
  }

  return (
    <fieldset class="report-buttons" aria-label="Download">
      <Button icon="download" title="Download the report as HTML" busy={isBusy} onClick={() => download("html")}>
        HTML report
      </Button>
      <Button title="Download the report as Markdown" busy={isBusy} onClick={() => download("markdown")}>
        Markdown
      </Button>
      <Button title="Download the events, which telltale scan reads" busy={isBusy} onClick={() => download("events")}>
        Export
      </Button>
    </fieldset>
  );
}

function save(name: string, text: string): void {
  const link = document.createElement("a");
  // Of this type, it is never shown as a page of our origin.
  link.href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), KEPT_MS);
}
