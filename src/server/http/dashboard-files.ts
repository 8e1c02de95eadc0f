import { readFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { dirname, extname, join } from "node:path";
import { promisify } from "node:util";
import { gzip } from "node:zlib";

export const MEDIA_TYPES = new Map([
  [".js", "text/javascript"],
  [".css", "text/css"],
  [".svg", "image/svg+xml"],
  [".png", "image/png"],
  [".woff2", "font/woff2"],
]);

/** A valid name has no separator and no leading dot, so it cannot lead out of the folder. */
const ASSET_NAME = /^\w[\w.-]{0,200}$/;

type HeaderSet = Record<string, string>;

/** Serves the built dashboard's files. Each method returns undefined if the file is missing. */
export class DashboardFiles {
  /** An asset's name holds the hash of its content, so this cache never goes stale. */
  private readonly assets = new Map<string, { plain: Buffer; gzipped: Buffer }>();

  constructor(private readonly folder = builtFolder()) {}

  async page(headers: HeaderSet): Promise<Response | undefined> {
    const html = await this.read("index.html");
    return html && answer(html, "text/html", headers);
  }

  async asset(name: string, acceptEncoding: string | undefined, headers: HeaderSet): Promise<Response | undefined> {
    const type = MEDIA_TYPES.get(extname(name));
    if (type === undefined || !ASSET_NAME.test(name)) return undefined;
    let asset = this.assets.get(name);
    if (asset === undefined) {
      const plain = await this.read("assets", name);
      if (plain === undefined) return undefined;
      asset = { plain, gzipped: await promisify(gzip)(plain, { level: 9 }) };
      this.assets.set(name, asset);
    }
    const varying = { ...headers, vary: "accept-encoding" };
    return takesGzip(acceptEncoding) && asset.gzipped.length < asset.plain.length
      ? answer(asset.gzipped, type, { ...varying, "content-encoding": "gzip" })
      : answer(asset.plain, type, varying);
  }

  private async read(...path: string[]): Promise<Buffer | undefined> {
    if (this.folder === undefined) return undefined;
    return readFile(join(this.folder, ...path)).catch((error: NodeJS.ErrnoException) => {
      if (error.code !== "ENOENT") throw error;
      return undefined;
    });
  }
}

/** Resolves the folder through the package's name, since this code runs from src/, dist/ and dist/chunks/. */
function builtFolder(): string | undefined {
  try {
    return join(dirname(createRequire(import.meta.url).resolve("agent-telltale/package.json")), "dist", "dashboard");
  } catch {
    // An application has bundled the server, and left the package behind.
    return undefined;
  }
}

function takesGzip(acceptEncoding = ""): boolean {
  return acceptEncoding.split(",").some((item) => /^\s*gzip\s*(;\s*q=(1|0\.\d*[1-9]).*)?$/i.test(item));
}

function answer(body: Buffer, type: string, headers: HeaderSet): Response {
  const charset = type.startsWith("text/") ? "; charset=utf-8" : "";
  return new Response(body, {
    headers: { ...headers, "content-type": type + charset, "content-length": String(body.length) },
  });
}
