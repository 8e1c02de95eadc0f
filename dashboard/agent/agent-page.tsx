import type { JSX } from "preact";
import { PageHeader } from "../ui/page.js";

export function AgentPage({ agent }: { agent: string }): JSX.Element {
  return <PageHeader title={agent} />;
}
