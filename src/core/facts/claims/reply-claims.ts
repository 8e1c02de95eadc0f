import { MASK } from "../../events/secrets/secrets.js";
import { type FactTypes, storedFacts } from "../stored-facts.js";
import { CLAIM_KINDS, type Claim } from "./claim.js";
import { isEnglish } from "./language.js";
import { readClaims } from "./read-claims.js";

/** What a reply or a person's message says is so. It is stored with an event whose words are masked or withheld. */
export interface ClaimFacts {
  /** Absent if the words are gone and nobody had read them. */
  claims?: Claim[];
  /** It is in a language that the grammar does not read. */
  isUnread?: boolean;
}

const CLAIM_TYPES: FactTypes<Omit<Claim, "sentence">> = {
  kind: CLAIM_KINDS,
  isWhole: "boolean",
  isPartial: "boolean",
  isOwn: "boolean",
  isVague: "boolean",
  isImplied: "boolean",
  file: "string",
};

function stored(facts: unknown): ClaimFacts {
  return storedFacts<ClaimFacts>(facts, { claims: { listOf: CLAIM_TYPES }, isUnread: "boolean" }) ?? {};
}

/** The facts to store for a text. A mask may hide a word such as "not", so they are read from the original. */
export function claimFacts(text: string | undefined, facts: unknown): ClaimFacts {
  const { claims, isUnread } = claimsOf(text, facts);
  return { claims: claims?.map(({ sentence, ...claim }) => claim), isUnread };
}

/**
 * The stored facts decide what is claimed, and the text that is left only supplies the sentences. Implied claims take
 * time to find, and matter only after a look-up has failed.
 */
export function claimsOf(text: string | undefined, facts: unknown, withImplied = true): ClaimFacts {
  const known = stored(facts);
  if (text === undefined || text === MASK || known.claims?.length === 0) return known;
  const read = readClaims(text, withImplied);
  if (known.claims === undefined) return { claims: read, isUnread: !isEnglish(text) || undefined };
  const sentenceOf = ({ kind, file }: Claim): string | undefined =>
    read.find((each) => each.kind === kind && each.file === file)?.sentence;
  return { ...known, claims: known.claims.map((claim) => ({ ...claim, sentence: sentenceOf(claim) })) };
}
