import type { JSX } from "preact";
import { useEffect } from "preact/hooks";
import { AgentPage } from "../agent/agent-page.js";
import { followServer } from "../data/live.js";
import { useRoute } from "../routing/navigation.js";
import { RunPage } from "../run/run-page.js";
import { Toasts } from "../ui/toast.js";
import "../ui/theme.js";
import "./shell.css";

export function App(): JSX.Element {
  const route = useRoute();
  useEffect(() => void followServer(new AbortController().signal, () => {}), []);
  return (
    <>
      <header class="top-bar" />
      <main class="page stack">
        {route.view === "agent" && <AgentPage key={route.path} agent={route.agent} />}
        {route.view === "run" && <RunPage key={route.path} agent={route.agent} run={route.run} />}
      </main>
      <Toasts />
    </>
  );
}
