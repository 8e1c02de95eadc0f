import type { JSX } from "preact";
import { PageHeader } from "../ui/page.js";

export function RunPage({ run }: { agent: string; run: string }): JSX.Element {
  return <PageHeader title={run} />;
}
