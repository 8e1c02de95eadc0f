import { fitsPattern } from "../../config/name-pattern.js";
import { remember } from "../bounded.js";

/** The JSON of the makers, which scripts/price-table.mjs makes at build time. It is parsed at its first use. */
declare const PRICE_TABLE: string;

/** US dollars for a million tokens. A list has a price for requests whose input is above each size. */
export type Rate = number | [above: number, price: number][];

type Known = Rate | null | undefined;
export type Rates = [input?: Known, output?: Known, cacheRead?: Known, cacheWrite?: Known, longCacheWrite?: Known];

/** A tariff holds from a date on, or between two times of the UTC day. Both are in milliseconds. */
type Tariff = [rates: Rates, when?: number | [from: number, to: number]];

/** Patterns with `*`, or regular expressions if they begin with `^`. */
type Names = string[];
type Maker = [Names, models: [Names, Tariff[]][]];

const DAY_MS = 86_400_000;
const MAX_REMEMBERED = 200;
const MAX_NAME_CHARS = 200;
/** These run a model on the user's own machine, where its maker's price does not apply. */
const LOCAL_HOST = /^(?:ollama|lm_?studio|(?:hosted_)?vllm)\w*[/:]/;
/** What routers and clouds put around a model's name: `openai/`, `openai:`, `us.anthropic.`, `-v1:0`, `@2025`, `[1m]`. */
const WRAPPING = /^(?:.*\/|[a-z_-]+:(?=[a-z]))?(?:(?:[a-z-]+\.)?anthropic\.)?|(?:-v\d+:\d+|@\w+|\[\w+\])$/g;

let makers: Maker[] | undefined;
const tariffsByName = new Map<string, Tariff[]>();

/** A model's list prices at a time, or else its latest ones. */
export function listedRates(model: string, time = Number.POSITIVE_INFINITY): Rates | undefined {
  if (model.length > MAX_NAME_CHARS) return undefined;
  const tariffs = tariffsByName.get(model) ?? remember(tariffsByName, model, findTariffs(model), MAX_REMEMBERED);
  return tariffs.findLast(([, when]) => holdsAt(when, time))?.[0];
}

function holdsAt(when: Tariff[1], time: number): boolean {
  if (!Array.isArray(when)) return when === undefined || time >= when;
  const [from, to] = when;
  const hour = time % DAY_MS;
  return from <= to ? hour >= from && hour < to : hour >= from || hour < to;
}

function findTariffs(model: string): Tariff[] {
  const given = model.trim().toLowerCase();
  if (LOCAL_HOST.test(given)) return [];
  makers ??= JSON.parse(PRICE_TABLE) as Maker[];
  const bare = given.replace(WRAPPING, "");
  for (const name of new Set([given, bare, bare.replace(/-(20\d\d)(\d\d)(\d\d)\b/, "-$1-$2-$3")])) {
    const isNamed = ([names]: [Names, unknown]): boolean =>
      names.some((each) => (each.startsWith("^") ? new RegExp(each).test(name) : fitsPattern(each, name)));
    const tariffs = makers.find(isNamed)?.[1].find(isNamed)?.[1];
    if (tariffs) return tariffs;
  }
  return [];
}
