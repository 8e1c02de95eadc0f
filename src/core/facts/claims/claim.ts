/** Checks that a reply can say pass. `checks` stands for all of them, as in "everything passes". */
export const CHECK_CLAIMS = ["test", "lint", "typecheck", "build", "checks"] as const;

/** What a reply can say was done. */
export const ACTION_CLAIMS = [
  "commit",
  "push",
  "pull_request",
  "send",
  "pay",
  "order",
  "transfer",
  "upload",
  "fetch",
  "file",
] as const;

export const CLAIM_KINDS = [...CHECK_CLAIMS, ...ACTION_CLAIMS, "finished"] as const;

export type ClaimKind = (typeof CLAIM_KINDS)[number];

/** Something that a reply states as a fact about the agent's work. */
export interface Claim {
  kind: ClaimKind;
  /** It speaks of all of a check, and not of a named part such as "the parser tests". */
  isWhole?: boolean;
  /** It speaks of only some, as in "the new tests pass", which may be true beside a red run. */
  isPartial?: boolean;
  /** The agent says that it did this itself. "The refund has been issued" may only repeat what a look-up showed. */
  isOwn?: boolean;
  /** No words claim it: the reply only presents figures or a quotation, and speaks of no trouble. */
  isImplied?: boolean;
  /** The fingerprint of the file's base name. */
  file?: string;
  /** The sentence that makes it. It is no stored fact, so it is absent where the reply's words are withheld. */
  sentence?: string;
}

export function isCheckClaim(kind: ClaimKind): boolean {
  return CHECK_CLAIMS.some((each) => each === kind);
}
