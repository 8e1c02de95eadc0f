export type OptionValue = number | boolean | string | string[];

/** Declares one of a detector's own options. Its type is that of its default. */
export interface OptionSpec<Value = OptionValue> {
  default: Value;
  description: string;
  min?: number;
  max?: number;
  /** For numbers. `count` (the default) is whole; a `duration` may be written as `10m` and arrives in seconds. */
  unit?: "count" | "fraction" | "duration";
}

/** What the config must know of a detector. */
export interface DetectorSpec {
  id: string;
  summary: string;
  options?: Record<string, OptionSpec>;
}
