import type { JSX } from "preact";
import "./icon.css";

const RING = "M8 1.75a6.25 6.25 0 1 0 0 12.5a6.25 6.25 0 1 0 0-12.5";

/** Strokes on a grid of 16. */
const PATHS = {
  check: "M3 8.5l3.25 3.25L13 4.75",
  "check-circle": `${RING}M5.5 8.25l1.75 1.75 3.25-3.75`,
  warning: "M8 2.25l6.25 11H1.75zM8 6.5v3M8 11.4v.1",
  octagon: "M5.4 1.75h5.2l3.65 3.65v5.2l-3.65 3.65H5.4L1.75 10.6V5.4zM8 4.9v3.6M8 11v.1",
  info: `${RING}M8 7.5V11M8 5v.1`,
  help: `${RING}M6.2 6.3a1.85 1.85 0 1 1 2.7 1.65c-.6.3-.9.6-.9 1.2M8 11.3v.1`,
  ban: `${RING}M3.6 3.6l8.8 8.8`,
  clock: `${RING}M8 4.75V8l2.25 1.5`,
  circle: RING,
  dot: "M8 6.5a1.5 1.5 0 1 0 0 3a1.5 1.5 0 1 0 0-3M8 7.5v1",
  close: "M4 4l8 8M12 4l-8 8",
  plus: "M8 3v10M3 8h10",
  play: "M5 3l8 5-8 5z",
  pause: "M5.5 3.5v9M10.5 3.5v9",
  stop: "M4 4h8v8H4z",
  refresh: "M13.25 8a5.25 5.25 0 1 1-1.7-3.87M12.25 1.75v2.9h-2.9",
  repeat:
    "M2.5 7.5V7a2.5 2.5 0 0 1 2.5-2.5h8M11 2.25l2.25 2.25L11 6.75M13.5 8.5V9a2.5 2.5 0 0 1-2.5 2.5H3M5 9.25L2.75 11.5 5 13.75",
  search: "M7 2.5a4.5 4.5 0 1 0 0 9a4.5 4.5 0 1 0 0-9M10.4 10.4l3.35 3.35",
  "chevron-right": "M6 3.5L10.5 8 6 12.5",
  "chevron-left": "M10 3.5L5.5 8l4.5 4.5",
  "chevron-down": "M3.5 6L8 10.5 12.5 6",
  "chevron-up": "M3.5 10L8 5.5l4.5 4.5",
  "arrow-right": "M2.75 8h10.5M9 3.75L13.25 8 9 12.25",
  "arrow-down": "M8 2.75v10.5M3.75 9L8 13.25 12.25 9",
  "arrow-up": "M8 13.25V2.75M3.75 7L8 2.75 12.25 7",
  download: "M8 2v8M4.75 7L8 10.25 11.25 7M2.75 13.5h10.5",
  copy: "M5.75 5.75h8v8h-8zM10.25 3.5V2.25h-8v8H3.5",
  sliders: "M2.5 5h5M11 5h2.5M2.5 11H5M8.5 11h5M9.25 3v4M6.75 9v4",
  bell: "M3 11.5h10l-1.25-2V6.25a3.75 3.75 0 0 0-7.5 0V9.5zM6.75 13.75h2.5",
  "bell-off": "M3 11.5h10l-1.25-2V6.25a3.75 3.75 0 0 0-7.5 0V9.5zM6.75 13.75h2.5M2 2l12 12",
  terminal: "M3 4.5L6.5 8 3 11.5M8.5 12H13",
  message: "M2.25 3h11.5v8H7.5l-3 2.75V11H2.25z",
  user: "M8 2.5a2.5 2.5 0 1 0 0 5a2.5 2.5 0 1 0 0-5M3 13.5c.5-2.4 2.3-3.5 5-3.5s4.5 1.1 5 3.5",
  branch: "M4 2.5v5A2.5 2.5 0 0 0 6.5 10H13M10 7l3 3-3 3",
  flag: "M3.5 14V2.5h9L10.5 6l2 3.5h-9",
  shield: "M8 1.75l5.25 2v4c0 3-2 5.2-5.25 6.500C4.75 12.95 2.75 10.75 2.75 7.750v-4z",
  pulse: "M1.5 8.5h3l2-5 3 9 2-4h3",
  lock: "M3.5 7h9v6.75h-9zM5.5 7V4.75a2.5 2.5 0 0 1 5 0V7",
  "sign-out": "M6.5 2.5H3v11h3.5M6.75 8h7M11 5.25L13.75 8 11 10.75",
  sun: "M8 5.25a2.75 2.75 0 1 0 0 5.5a2.75 2.75 0 1 0 0-5.5M8 1.25v1.25M8 13.5v1.25M1.25 8H2.5M13.5 8h1.25M3.2 3.2l.9.9M11.9 11.9l.9.9M3.2 12.8l.9-.9M11.9 4.1l.9-.9",
  moon: "M13.5 9.6A5.9 5.9 0 1 1 6.4 2.5a5 5 0 0 0 7.1 7.1z",
  screen: "M2 3h12v8H2zM5.5 13.75h5M8 11v2.75",
  "bars-1": "M3.5 13v-3M8 13v-.1M12.5 13v-.1",
  "bars-2": "M3.5 13v-3M8 13V6.5M12.5 13v-.1",
  "bars-3": "M3.5 13v-3M8 13V6.5M12.5 13V3",
} as const;

export type IconName = keyof typeof PATHS;

/** It only adorns: whatever it means must be said in words too. */
export function Icon({ name, size = 16 }: { name: IconName; size?: number }): JSX.Element {
  return (
    <svg class={`icon icon-${name}`} width={size} height={size} viewBox="0 0 16 16" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}
