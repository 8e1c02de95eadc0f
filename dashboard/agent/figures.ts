const COMPACT = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });

/** "61.1K". */
export function formatCompact(count: number): string {
  return COMPACT.format(count);
}

/** Only nothing reads 0%, and only all reads 100%. */
export function formatShare(share: number): string {
  if (share > 0 && share < 0.01) return "<1%";
  return share > 0.99 && share < 1 ? ">99%" : `${Math.round(share * 100)}%`;
}
