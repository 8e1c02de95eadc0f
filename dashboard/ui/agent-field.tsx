import type { JSX } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { api } from "../data/session.js";
import { useData } from "../data/use-data.js";
import { setQuery } from "../routing/navigation.js";
import { SearchField } from "./filters.js";

const MAX_SUGGESTIONS = 50;

/** The API takes a whole name, so the filter waits for one of the fleet's names, or for Enter. */
export function AgentField({ agent }: { agent: string }): JSX.Element {
  const [typed, setTyped] = useState(agent);
  const [isUsed, setUsed] = useState(false);
  useLayoutEffect(() => setTyped(agent), [agent]);
  const { value: names = [] } = useData(["agent-names", isUsed], async () =>
    isUsed ? (await api().listAgents()).agents.map(({ name }) => name) : [],
  );
  const choose = (agent: string): void => setQuery({ agent, cursor: "" });
  const onInput = (text: string): void => {
    setTyped(text);
    if (text === "" || names.includes(text)) choose(text);
  };
  const suggested = names.filter((name) => name.toLowerCase().includes(typed.toLowerCase())).slice(0, MAX_SUGGESTIONS);
  return (
    <>
      <SearchField
        label="Filter by agent"
        list="agent-names"
        value={typed}
        onInput={onInput}
        onChange={choose}
        onFocus={() => setUsed(true)}
      />
      <datalist id="agent-names">
        {suggested.map((name) => (
          <option key={name} value={name} />
        ))}
      </datalist>
    </>
  );
}
