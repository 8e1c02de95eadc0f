/** A copy without the undefined fields, which equals itself after a trip through JSON. */
export function defined<Fields extends object>(fields: Fields): Fields {
  const copy = { ...fields };
  for (const key in copy) if (copy[key] === undefined) delete copy[key];
  return copy;
}

/** `own`, with its gaps filled from `other`. */
export function filledFrom<Fields extends object>(own: Fields, other: object): Fields {
  return { ...other, ...defined(own) };
}
