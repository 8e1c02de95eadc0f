import pg from "pg";

/**
 * A client for `channel_binding=require`. The driver binds a login to its TLS connection if the server offers that, but
 * would otherwise send the password anyway, or accept a server that asks for none.
 */
export class BindingClient extends pg.Client {
  constructor(config?: pg.ClientConfig) {
    super(config);
    const { connection } = this;
    let isBound = false;
    let isProven = false;
    // These listeners run before the driver's, which then finds the socket closed.
    const refuse = (): void => void connection.stream.destroy(new Error("channel binding was not offered"));
    connection.on("authenticationCleartextPassword", refuse);
    connection.on("authenticationMD5Password", refuse);
    connection.on("authenticationSASL", ({ mechanisms }: { mechanisms: string[] }) => {
      isBound = "encrypted" in connection.stream && mechanisms.includes("SCRAM-SHA-256-PLUS");
      if (!isBound) refuse();
    });
    // The driver checks the server's proof in this message, and fails the connection if it is wrong.
    connection.on("authenticationSASLFinal", () => (isProven = isBound));
    connection.once("readyForQuery", () => {
      if (!isProven) refuse();
    });
  }
}
