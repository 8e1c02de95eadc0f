/** A copy without the undefined fields, which equals itself after a trip through JSON. */
export function defined<Fields extends object>(fields: Fields): Fields {
  const copy: Partial<Fields> = {};
  for (const key in fields) if (fields[key] !== undefined) copy[key] = fields[key];
  return copy as Fields;
}

/** `own`, with its gaps filled from `other`. */
export function filledFrom<Fields extends object>(own: Fields, other: object): Fields {
  return { ...other, ...defined(own) };
}
