import type { JSX } from "preact";
import { useEffect } from "preact/hooks";
import { useObservable } from "../data/observable.js";
import { ErrorState } from "../ui/states.js";
import { access, checkAccess } from "./access.js";
import { Brand } from "./brand.js";
import { Frame } from "./frame.js";
import { SignIn } from "./sign-in.js";

const RETRY_MS = 3000;

export function App(): JSX.Element {
  const current = useObservable(access);
  useEffect(() => {
    if (current.stage !== "asking" && current.stage !== "failed") return undefined;
    const timer = setTimeout(checkAccess, current.stage === "asking" ? 0 : RETRY_MS);
    return () => clearTimeout(timer);
  }, [current]);

  if (current.stage === "admitted") return <Frame />;
  if (current.stage === "signed-out") return <SignIn wasRevoked={current.wasRevoked} />;
  return (
    <main class={`gate gate-${current.stage}`}>
      <h1>
        <Brand />
      </h1>
      {current.stage === "failed" ? (
        <ErrorState error={current.error} onRetry={checkAccess} />
      ) : (
        <p class="muted" role="status">
          Connecting…
        </p>
      )}
    </main>
  );
}
