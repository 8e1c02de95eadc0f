// URLs resolve "." and ".." even when they are encoded, so a request would go to another route. In a path those two
// names get a tilde in front, and so does any name that would then look like them.

/** A name as it stands in a path, before percent-encoding. */
export function toPathName(name: string): string {
  return /^~*\.\.?$/.test(name) ? `~${name}` : name;
}

export function fromPathName(part: string): string {
  return /^~+\.\.?$/.test(part) ? part.slice(1) : part;
}
