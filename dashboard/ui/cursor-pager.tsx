import type { JSX } from "preact";
import { hrefWith } from "../routing/navigation.js";
import { Pager } from "./row-list.js";

interface CursorPagerProps {
  /** Names the list, with its filters. */
  list: string;
  cursor?: string;
  nextCursor?: string;
  /** What this page holds, such as "50 runs". */
  children: string;
  note?: string;
}

/** Cursors lead only to older pages, so the way back is remembered. */
const cursorsBefore = new Map<string, string>();

export function CursorPager({ list, cursor, nextCursor, children, note }: CursorPagerProps): JSX.Element {
  if (nextCursor !== undefined) cursorsBefore.set(`${list} ${nextCursor}`, cursor ?? "");
  const before = cursorsBefore.get(`${list} ${cursor}`);
  return (
    <Pager
      back={{
        label: cursor && before === undefined ? "Newest" : "Newer",
        href: cursor && hrefWith({ cursor: before }),
      }}
      on={{ label: "Older", href: nextCursor && hrefWith({ cursor: nextCursor }) }}
    >
      {children}
      {(cursor ?? nextCursor) && " on this page"}
      {note && `. ${note}`}
    </Pager>
  );
}
