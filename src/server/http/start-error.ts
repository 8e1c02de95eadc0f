/** The server could not start: its port is taken, its store is refused, or it needs a token. The message says which. */
export class ServerStartError extends Error {
  override readonly name = "ServerStartError";
}
