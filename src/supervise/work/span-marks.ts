const LOOPBACK_URL = /^(?:\w+:\/\/)?(?:localhost|127\.[\d.]+|\[::1\])(?:[:/]|$)/i;

/**
 * The variables that have a program's OpenTelemetry SDK mark its spans with the process and the run. Where the spans
 * go is left alone, since the program may export them to a Collector or another backend.
 */
export function spanMarks(env: NodeJS.ProcessEnv, agent: string, run: string): NodeJS.ProcessEnv {
  const added = (variable: string, marks: string): NodeJS.ProcessEnv => ({
    [variable]: env[variable] ? `${env[variable]},${marks}` : marks,
  });
  const name = encodeURIComponent(agent);
  const attributes = added("OTEL_RESOURCE_ATTRIBUTES", `telltale.agent=${name},telltale.run=${run}`);
  // A provider that is built by hand may ignore that variable, but its exporter reads the headers. They are set only for
  // an endpoint on this machine, or they could hide a backend's key that the program loads from a .env file.
  if (!LOOPBACK_URL.test(env.OTEL_EXPORTER_OTLP_TRACES_ENDPOINT || env.OTEL_EXPORTER_OTLP_ENDPOINT || ""))
    return attributes;
  // The SDK decodes the value once, and a header must still be ASCII then.
  const headers = `telltale-agent=${encodeURIComponent(name)},telltale-run=${run}`;
  return { ...attributes, ...added("OTEL_EXPORTER_OTLP_HEADERS", headers) };
}
