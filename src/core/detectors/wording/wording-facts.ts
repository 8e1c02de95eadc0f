import { type FactTypes, storedFacts } from "../../facts/stored-facts.js";

/** What the rules need to know of an event's words. It is stored with an event that is masked, cut or withheld. */
export interface WordingFacts {
  /** A decision shows that the agent knows of a failure. */
  acknowledges?: boolean;
  /** The critical verb that an action carries out. */
  verb?: string;
  /** The fingerprints of an action's words, from `fingerprintWords`. */
  words?: string;
  /** A person's message opens with a no. */
  refuses?: boolean;
}

const WORDING_FACT_TYPES: FactTypes<WordingFacts> = {
  acknowledges: "boolean",
  verb: "string",
  words: "string",
  refuses: "boolean",
};

export function storedWording({ facts }: { facts?: unknown }): WordingFacts {
  return storedFacts<WordingFacts>(facts, WORDING_FACT_TYPES) ?? {};
}
