/** Characters that look random. Secrets are assembled here so that no file holds anything a scanner takes for a leak. */
export function noise(length: number, alphabet = "aB3xK9mQ2wZ7pL5vR8tN4cH6jD") {
  return Array.from({ length }, (_, index) => alphabet[(index * 7 + (index >> 3)) % alphabet.length]).join("");
}

/** A key that is known by its shape alone. */
export const FAKE_KEY = ["sk", "proj", noise(40)].join("-");
/** A password that is known only by the name that it stands under. */
export const FAKE_PASSWORD = ["tulip", 4, "harbour"].join("");
