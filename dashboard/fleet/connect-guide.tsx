import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { SERVER_URL, useSession } from "../data/session.js";
import { CodeBlock } from "../ui/code-block.js";
import { Segmented } from "../ui/segmented.js";
import { EmptyState } from "../ui/states.js";
import { connectRecipes } from "./connect-recipes.js";
import "./connect-guide.css";

export function ConnectGuide(): JSX.Element {
  const needsToken = useSession().token !== undefined;
  const recipes = connectRecipes(SERVER_URL, needsToken);
  const [chosen, choose] = useState("HTTP");
  const recipe = recipes.find(({ name }) => name === chosen);
  return (
    <section class="card connect-guide" aria-label="Connect an agent">
      <EmptyState icon="pulse" tone="accent" title="Connect your first agent">
        An agent appears here with its first event. There is nothing to register, and no need to reload.
      </EmptyState>
      <div class="stack">
        <Segmented
          label="Way to connect"
          options={recipes.map(({ name }) => ({ value: name, label: name }))}
          value={chosen}
          onChange={choose}
        />
        <p class="muted">
          {recipe?.about}{" "}
          {needsToken && (
            <>
              First set <code>TELLTALE_TOKEN</code> to the server's {recipe?.role} token.
            </>
          )}
        </p>
        <CodeBlock scrolls>{recipe?.code ?? ""}</CodeBlock>
        {recipe?.installer === "pip" && (
          <p class="muted">
            This needs the package, which is on no registry yet. In a clone of Telltale, run{" "}
            <code>pip install ./python</code> with your project's Python.
          </p>
        )}
        {recipe?.installer === "npm" && (
          <p class="muted">
            This needs the package, which is on no registry yet. In a clone of Telltale, run <code>npm pack</code>.
            Then, in your project, <code>npm install</code> the file that it made.
          </p>
        )}
        <p class="faint">
          To look around first, <code>npm start -- demo</code> in a clone starts a server with scripted agents.
        </p>
      </div>
    </section>
  );
}
