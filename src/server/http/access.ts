import { createHash, timingSafeEqual } from "node:crypto";
import type { IncomingHttpHeaders } from "node:http";
import { excerpt } from "../../core/events/excerpt.js";
import { type Address, formatAddress, isLoopback } from "./address.js";
import { Refusal } from "./refusal.js";
import { ServerStartError } from "./start-error.js";
import type { Role, Tokens } from "./tokens.js";

export type Permission = Role | "anyone";

/** Decides who may do what. If any token is set, tokens alone decide. Otherwise only local programs are let in. */
export class Access {
  private readonly digests: { role: Role; digest: Buffer }[];

  constructor(tokens: Tokens) {
    this.digests = (["admin", "read", "ingest"] as const).flatMap((role) => {
      const token = tokens[role];
      return token === undefined ? [] : [{ role, digest: digestOf(token) }];
    });
  }

  /** The roles that have a token. */
  get roles(): Role[] {
    return this.digests.map(({ role }) => role);
  }

  checkListening(address: Address): void {
    if (this.digests.length > 0 || isLoopback(address.host)) return;
    throw new ServerStartError(
      `Other machines can reach ${formatAddress(address)}, so the server needs a token. Set TELLTALE_ADMIN_TOKEN, or server.tokens in the config.`,
    );
  }

  /** Throws a `Refusal` unless the request has the permission. */
  check(headers: IncomingHttpHeaders, needed: Permission): void {
    if (this.digests.length === 0) checkLocal(headers);
    else if (needed !== "anyone") this.checkToken(headers, needed);
  }

  /** The most powerful role that a request has. */
  roleOf(headers: IncomingHttpHeaders): Role | undefined {
    if (this.digests.length === 0) return "admin";
    const token = tokenIn(headers);
    return token === undefined ? undefined : this.heldBy(token)[0];
  }

  private heldBy(token: string): Role[] {
    // Digests have one length, and each is compared, so the time taken says nothing about any token.
    const given = digestOf(token);
    return this.digests.filter(({ digest }) => timingSafeEqual(digest, given)).map(({ role }) => role);
  }

  private checkToken(headers: IncomingHttpHeaders, needed: Role): void {
    const token = tokenIn(headers);
    if (token === undefined) {
      throw new Refusal("unauthorized", 'This server needs a token. Send the header "Authorization: Bearer <token>".');
    }
    const held = this.heldBy(token);
    if (held.length === 0) throw new Refusal("unauthorized", "The token is not one of this server's.");
    if (held.includes("admin") || held.includes(needed)) return;
    const enough = needed === "admin" ? "the admin token" : `the ${needed} or the admin token`;
    throw new Refusal("forbidden", `This needs ${enough}, not the ${held[0]} token.`);
  }
}

/**
 * Refuses requests from web pages, which can reach loopback directly or by DNS rebinding. Host and Origin reveal them.
 */
function checkLocal({ host = "", origin }: IncomingHttpHeaders): void {
  if (!isLoopback(host.replace(/:\d+$/, ""))) {
    throw new Refusal(
      "forbidden",
      `Without a token the server answers only to localhost, not to "${excerpt(host, 100)}". Set TELLTALE_ADMIN_TOKEN to use another name.`,
    );
  }
  if (origin !== undefined && origin.toLowerCase() !== `http://${host.toLowerCase()}`) {
    throw new Refusal("forbidden", `A page from ${excerpt(origin, 100)} may not use this server.`);
  }
}

function tokenIn({ authorization = "" }: IncomingHttpHeaders): string | undefined {
  return /^Bearer +(\S+)$/i.exec(authorization)?.[1];
}

function digestOf(token: string): Buffer {
  return createHash("sha256").update(token).digest();
}
