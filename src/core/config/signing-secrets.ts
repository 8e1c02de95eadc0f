import type { Overrides, Settings } from "./settings.js";

/** The smallest size that Standard Webhooks allows. */
const MIN_SECRET_BYTES = 24;

export const MAKE_SECRET = "make one with: echo whsec_$(openssl rand -base64 32)";

/** The key that a secret stands for. Gives undefined unless the secret is base64, with or without `whsec_`. */
export function decodeSecret(secret: string): Uint8Array<ArrayBuffer> | undefined {
  try {
    const bytes = atob(secret.trim().replace(/^whsec_/, ""));
    return bytes === "" ? undefined : Uint8Array.from(bytes, (byte) => byte.charCodeAt(0));
  } catch {
    return undefined;
  }
}

/** Warns of each secret in one block of a config that is too short or cannot be decoded. It names only the key. */
export function secretWarnings({ notifications, healthScorecard, health }: Overrides<Settings>, prefix = ""): string[] {
  const inList = (key: string, entries?: Pick<Settings["notifications"][number], "secret">[] | null): string[] =>
    (entries ?? []).flatMap(({ secret }, index) => warningsOf(`${prefix}${key}.${index}.secret`, secret));
  return [
    ...inList("notifications", notifications),
    ...inList("healthScorecard.alerts.webhooks", healthScorecard?.alerts?.webhooks),
    ...warningsOf(`${prefix}health.escalation.secret`, health?.escalation?.secret),
  ];
}

function warningsOf(key: string, secret?: string | string[] | null): string[] {
  if (Array.isArray(secret)) return secret.flatMap((each, index) => warningsOf(`${key}.${index}`, each));
  if (!secret) return [];
  const size = decodeSecret(secret)?.length;
  if (size === undefined) return [`${key} is not whole base64, so its webhooks cannot be sent; ${MAKE_SECRET}`];
  if (size >= MIN_SECRET_BYTES) return [];
  return [`${key} has ${size} bytes, and Standard Webhooks asks for at least ${MIN_SECRET_BYTES}; ${MAKE_SECRET}`];
}
