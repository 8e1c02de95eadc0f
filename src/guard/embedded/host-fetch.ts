// As much of `fetch` as the forwarder and the notifier use. The host sends the request, and follows no redirect.
import { askHost } from "./event-loop.js";

/** `code` names the cause if there was no answer. */
type HostResponse = { status: number; headers: Record<string, string>; text: string } | { code: string };

export class AbortSignal {
  aborted = false;
  readonly listeners = new Set<() => void>();

  addEventListener(_type: "abort", listener: () => void): void {
    this.listeners.add(listener);
  }

  removeEventListener(_type: "abort", listener: () => void): void {
    this.listeners.delete(listener);
  }
}

export class AbortController {
  readonly signal = new AbortSignal();

  abort(): void {
    if (this.signal.aborted) return;
    this.signal.aborted = true;
    for (const listener of this.signal.listeners) listener();
  }
}

export class Headers extends Map<string, string> {
  constructor(headers: Record<string, string>) {
    super(Object.entries(headers));
  }

  override set(name: string, value: string): this {
    const bare = value.trim();
    if (!/^[\w!#$%&'*+.^`|~-]+$/.test(name) || /[^\t -~\x80-\xff]/.test(bare)) throw new TypeError("Invalid header");
    return super.set(name.toLowerCase(), bare);
  }
}

export async function fetch(url: string, { signal, ...request }: { signal: AbortSignal }): Promise<object> {
  const response = await new Promise<HostResponse>((resolve, reject) => {
    signal.addEventListener("abort", () => reject(new Error("The request was aborted.")));
    askHost<HostResponse>("fetch", { url, ...request }).then(resolve, reject);
  });
  if ("code" in response) throw new TypeError("fetch failed", { cause: response });
  const { status, headers, text } = response;
  const pieces = [new TextEncoder().encode(text)].values();
  const reader = { read: async () => pieces.next(), cancel: async () => {} };
  return {
    status,
    ok: status >= 200 && status < 300,
    headers: new Headers(headers),
    body: { getReader: () => reader },
  };
}
