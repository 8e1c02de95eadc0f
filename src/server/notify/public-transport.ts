import { lookup } from "node:dns/promises";
import { request as httpRequest, type IncomingMessage } from "node:http";
import { request as httpsRequest } from "node:https";
import { isIP, type LookupFunction } from "node:net";
import ipaddr from "ipaddr.js";
import { type Answer, ImpossibleDelivery, type Post, type Transport } from "../../guard/notify/post.js";

/** Gives all the addresses of a host name. */
export type Resolver = (host: string) => Promise<{ address: string; family: number }[]>;

const GLOBAL_IPV6 = ipaddr.IPv6.parseCIDR("2000::/3");
const NOT_PUBLIC =
  "its URL came through the API and leads to an address that is not public; server.allowPrivateWebhooks would allow it";

export function isPublicAddress(address: string): boolean {
  if (isIP(address) === 0 || !ipaddr.isValid(address)) return false;
  const parsed = ipaddr.parse(address);
  // IPv6 forms that wrap an IPv4 address have ranges of their own, and so are refused whatever they wrap.
  return parsed.range() === "unicast" && (parsed instanceof ipaddr.IPv4 || parsed.match(GLOBAL_IPV6));
}

/**
 * Connects only to public addresses. The socket is given the very addresses that were checked,
 * so a name cannot resolve to one thing for the check and to another for the connection.
 */
export function publicTransport(
  resolve: Resolver = (host) => lookup(host, { all: true }),
  isAllowed: (address: string) => boolean = isPublicAddress,
): Transport {
  const checkedLookup: LookupFunction = (host, options, done) => {
    resolve(host).then(
      (addresses) => {
        const [first] = addresses;
        if (!first || !addresses.every(({ address }) => isAllowed(address)))
          done(new ImpossibleDelivery(NOT_PUBLIC), []);
        else if (options.all) done(null, addresses);
        else done(null, first.address, first.family);
      },
      (error: Error) => done(error, []),
    );
  };
  return async (post) => {
    // A literal address is never looked up.
    const host = post.url.hostname.replace(/^\[|\]$/g, "");
    if (isIP(host) !== 0 && !isAllowed(host)) throw new ImpossibleDelivery(NOT_PUBLIC);
    return send(post, checkedLookup);
  };
}

function send({ url, headers, body, signal }: Post, checkedLookup: LookupFunction): Promise<Answer> {
  return new Promise((resolve, reject) => {
    const onResponse = (response: IncomingMessage): void => {
      // The body is not read: whoever chose the URL must not be able to read pages through it.
      resolve({ status: response.statusCode ?? 0, retryAfter: response.headers["retry-after"], text: "" });
      response.destroy();
    };
    // No shared agent, whose pool could hold a connection that was never checked.
    const options = { method: "POST", headers, signal, lookup: checkedLookup, agent: false };
    (url.protocol === "https:" ? httpsRequest : httpRequest)(url, options, onResponse).on("error", reject).end(body);
  });
}
