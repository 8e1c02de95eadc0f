// Reduces Pydantic's genai-prices to the token prices of each model at its maker: a thirtieth of the package's size,
// so that the hook and the library can carry it. src/core/facts/prices/price-table.ts describes and reads the result.
import { createRequire } from "node:module";
import { relative } from "node:path";
import { root } from "./set-up.mjs";

export const PRICES_PACKAGE = "@pydantic/genai-prices";

const RATES = ["input_mtok", "output_mtok", "cache_read_mtok", "cache_write_mtok", "cache_write_1h_mtok"];

/** The bundler's `define` for the table, and the file that it came from. `nodePaths` are further folders of packages. */
export async function priceTable(nodePaths = []) {
  const require = createRequire(import.meta.url);
  const file = require.resolve(PRICES_PACKAGE, { paths: [root, ...nodePaths] });
  // No update has been asked for, so this gives the package's own data and uses no network.
  const makers = (await require(file).waitForUpdate()).filter((provider) => provider.model_match);
  const table = makers.map(({ model_match, models }) => [
    namesOf(model_match),
    models.map(({ match, prices }) => [namesOf(match), (Array.isArray(prices) ? prices : [{ prices }]).map(tariffOf)]),
  ]);
  return {
    define: { PRICE_TABLE: JSON.stringify(JSON.stringify(table)) },
    input: relative(root, file).replaceAll("\\", "/"),
  };
}

function namesOf(match) {
  if (match.or) return [...new Set(match.or.flatMap(namesOf))];
  if (match.and) return [`^${match.and.map((part) => `(?=${namesOf(part).map(asExpression).join("|")})`).join("")}`];
  if (match.regex) return [match.regex.startsWith("^") ? match.regex : `^.*(?:${match.regex})`];
  const [[kind, text]] = Object.entries(match);
  const pattern = { equals: text, starts_with: `${text}*`, ends_with: `*${text}`, contains: `*${text}*` }[kind];
  return [pattern.toLowerCase()];
}

function asExpression(name) {
  return name.startsWith("^") ? name : `${name.replace(/[^\w*-]/g, "\\$&").replaceAll("*", ".*")}$`;
}

function tariffOf({ prices, constraint = {} }) {
  const rates = RATES.map((key) => {
    const rate = prices[key];
    return rate?.tiers ? [[0, rate.base], ...rate.tiers.map(({ start, price }) => [start, price])] : rate;
  });
  const { start_date, start_time, end_time } = constraint;
  const hours = start_time && [start_time, end_time].map((time) => Date.parse(`1970-01-01T${time}`));
  // A model that is paid by the page or the minute has other prices only. One without any is free.
  if (Object.keys(prices).length === 0) rates.fill(0);
  const when = start_date ? Date.parse(start_date) : hours;
  const known = rates.slice(0, rates.findLastIndex((rate) => rate !== undefined) + 1);
  return when === undefined ? [known] : [known, when];
}
