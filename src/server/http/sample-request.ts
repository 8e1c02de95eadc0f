/** A command that sends a first event. */
export function sampleRequest(url: string, needsToken: boolean): string {
  const token = needsToken ? ' -H "Authorization: Bearer $TELLTALE_INGEST_TOKEN"' : "";
  return `curl ${url}/api/v1/events${token} -d '{"type":"heartbeat","agent":"demo"}'`;
}
