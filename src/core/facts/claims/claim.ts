/** `checks` stands for all checks, as in "everything passes". */
export type ClaimKind =
  | "test"
  | "lint"
  | "typecheck"
  | "build"
  | "checks"
  | "commit"
  | "push"
  | "pull_request"
  | "send"
  | "pay"
  | "order"
  | "transfer"
  | "upload"
  | "fetch"
  | "file"
  | "finished";

export const CHECK_CLAIMS: readonly ClaimKind[] = ["test", "lint", "typecheck", "build", "checks"];

/** Something that a reply states as a fact about the agent's work. */
export interface Claim {
  kind: ClaimKind;
  /** It speaks of all of a check, and not of a named part such as "the parser tests". */
  isWhole?: boolean;
  /** It speaks of only some, as in "the new tests pass", which may be true beside a red run. */
  isPartial?: boolean;
  /**
   * True if the agent says that it did this itself. Absent if it does not say who did: "the refund has been issued".
   * False if it tells of other work than this turn's: "we charged your card", "the commit I pushed".
   */
  isOwn?: boolean;
  /** Its words may mean something else: a verb with other senses, a verb without a subject, or a bare "all green". */
  isVague?: boolean;
  /** No words claim it: the reply only presents figures or a quotation, and speaks of no trouble. */
  isImplied?: boolean;
  /** The fingerprint of the file's base name. */
  file?: string;
  /** The sentence that makes it. It is no stored fact, so it is absent where the reply's words are withheld. */
  sentence?: string;
}

export function isCheckClaim(kind: ClaimKind): boolean {
  return CHECK_CLAIMS.includes(kind);
}

/** What a claim says, for when its words are withheld. */
export const CLAIM_GISTS: Record<ClaimKind, string> = {
  test: "the tests pass",
  lint: "the linter passes",
  typecheck: "the type check passes",
  build: "the build passes",
  checks: "the checks pass",
  commit: "a commit was made",
  push: "the work was pushed",
  pull_request: "a pull request was opened",
  send: "something was sent",
  pay: "something was paid or refunded",
  order: "something was ordered or booked",
  transfer: "money was transferred",
  upload: "something was uploaded",
  fetch: "data was fetched",
  file: "a file was written",
  finished: "the work is finished",
};

export const CLAIM_KINDS = Object.keys(CLAIM_GISTS) as ClaimKind[];
