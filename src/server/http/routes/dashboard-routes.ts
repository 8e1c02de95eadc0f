import { excerpt } from "../../../core/events/excerpt.js";
import { DashboardFiles, MEDIA_TYPES } from "../dashboard-files.js";
import { Refusal } from "../refusal.js";
import { type Route, route } from "./route.js";

const PAGE_HEADERS = {
  // With Trusted Types required, no string can become markup or script, whatever an agent wrote.
  "content-security-policy": [
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "img-src 'self' data:",
    "font-src 'self'",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    "require-trusted-types-for 'script'",
  ].join("; "),
  "referrer-policy": "no-referrer",
  // The page names the assets, and their names change with every version.
  "cache-control": "no-cache",
};
const ASSET_HEADERS = { "cache-control": "public, max-age=31536000, immutable" };

/** These routes need no token: the files hold no data, and the page is where the token is typed. */
const OPEN = { method: "GET", needs: "anyone" } as const;

export function dashboardRoutes(files = new DashboardFiles()): Route[] {
  return [
    route({
      ...OPEN,
      id: "getDashboard",
      path: "/",
      summary: "The dashboard",
      answer: ["text/html"],
      refusals: ["not_found"],
      async handle() {
        const page = await files.page(PAGE_HEADERS);
        if (page) return page;
        const advice = 'In a checkout, run "npm run build"; in a bundle, leave agent-telltale external.';
        throw new Refusal("not_found", `The dashboard's files are missing, though the API works. ${advice}`);
      },
    }),
    route({
      ...OPEN,
      id: "getDashboardAsset",
      path: "/assets/{file}",
      summary: "A script, style sheet, font or image of the dashboard",
      answer: [...new Set(MEDIA_TYPES.values())],
      async handle({ params: { file }, incoming }) {
        const asset = await files.asset(file, incoming.headers["accept-encoding"], ASSET_HEADERS);
        if (asset) return asset;
        throw new Refusal("not_found", `The dashboard has no file "${excerpt(file, 100)}". Reload the page.`);
      },
    }),
  ];
}
