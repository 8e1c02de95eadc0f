import type { JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { messageOf } from "../../src/core/events/printable.js";
import { useTitle } from "../routing/navigation.js";
import { Button } from "../ui/button.js";
import { Icon } from "../ui/icon.js";
import { Callout } from "../ui/states.js";
import { signIn } from "./access.js";
import { Brand } from "./brand.js";
import "./sign-in.css";

export function SignIn({ wasRevoked }: { wasRevoked: boolean }): JSX.Element {
  const field = useRef<HTMLInputElement>(null);
  const remember = useRef<HTMLInputElement>(null);
  const [refusal, setRefusal] = useState<string>();
  const [isBusy, setBusy] = useState(false);
  useTitle("Sign in");
  useLayoutEffect(() => field.current?.focus(), []);

  async function submit(event: Event): Promise<void> {
    event.preventDefault();
    setBusy(true);
    setRefusal(undefined);
    try {
      await signIn(field.current?.value ?? "", remember.current?.checked ?? false);
    } catch (error) {
      setRefusal(messageOf(error));
      setBusy(false);
      field.current?.focus();
      field.current?.select();
    }
  }

  return (
    <main class="gate">
      <Brand />
      <form class="card stack sign-in" onSubmit={submit}>
        <div>
          <h1>Sign in</h1>
          <p class="muted wrap">The server at {location.host} needs a token.</p>
        </div>
        {wasRevoked && <Callout tone="warn">The server no longer accepts the token that you signed in with.</Callout>}
        <div class="sign-in-field">
          <label for="token">Token</label>
          {/* It has no name, so no way of submitting the form can put it in a URL. */}
          <input
            ref={field}
            id="token"
            class="input"
            type="password"
            autocomplete="current-password"
            aria-invalid={refusal !== undefined}
            aria-describedby="refusal"
          />
          <p id="refusal" role="alert">
            {refusal !== undefined && <Icon name="octagon" size={14} />}
            {refusal}
          </p>
        </div>
        <label class="checkbox">
          <input ref={remember} type="checkbox" />
          Stay signed in on this device
        </label>
        {!isSecureContext && (
          <Callout tone="warn" icon="warning">
            This connection is not encrypted, so others on the network could read the token.
          </Callout>
        )}
        <Button type="submit" variant="primary" busy={isBusy}>
          Sign in
        </Button>
      </form>
      <p class="gate-note">
        Use the server's <code>TELLTALE_READ_TOKEN</code> to look, or its <code>TELLTALE_ADMIN_TOKEN</code> to make
        changes too.
      </p>
    </main>
  );
}
