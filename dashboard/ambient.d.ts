declare module "*.css";

/** The client is typed for Node, whose `fetch` takes any `Uint8Array`. The page sends only text. */
declare function fetch(
  url: string,
  init: Omit<RequestInit, "body"> & { body?: string | Uint8Array },
): Promise<Response>;
