import { ConfigError } from "../../core/config/config-error.js";
import type { Environment } from "../../core/config/config-text.js";
import type { CheckedProcess } from "../definition/definition.js";

export interface ModelEndpoint {
  baseUrl: string;
  apiKey?: string;
}

const OPENAI = "https://api.openai.com/v1";

/** Finds a model's server and key. `OPENAI_API_KEY` is sent only to the server that the environment names. */
export function endpointOf(process: CheckedProcess, env: Environment): ModelEndpoint {
  const refuse = (message: string): never => {
    throw new ConfigError([{ path: ["model"], message, source: process.name }]);
  };
  const defaultUrl = env.OPENAI_BASE_URL?.trim() || OPENAI;
  const baseUrl = process.baseUrl ?? defaultUrl;
  const origin = originOf(baseUrl) ?? refuse("cannot be reached: OPENAI_BASE_URL must be an http or https URL");
  const isDefaultServer = origin === originOf(defaultUrl);
  const apiKey = (process.apiKey ?? (isDefaultServer ? env.OPENAI_API_KEY : undefined))?.trim() || undefined;
  if (apiKey === undefined && (process.baseUrl === undefined || origin === originOf(OPENAI))) {
    refuse(
      `needs a key: set ${isDefaultServer ? "OPENAI_API_KEY or " : ""}apiKey, or give the baseUrl of a local server`,
    );
  }
  // `fetch` would refuse such a key with an error that quotes it.
  if (apiKey !== undefined && /[^!-~]/.test(apiKey)) refuse("needs OPENAI_API_KEY to be ASCII text without spaces");
  return { baseUrl, apiKey };
}

function originOf(url: string): string | undefined {
  return /^https?:\/\//i.test(url) && URL.canParse(url) ? new URL(url).origin : undefined;
}
