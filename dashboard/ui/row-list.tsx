import type { ComponentChildren, JSX } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { Icon } from "./icon.js";
import "./row-list.css";

const HOLD_MS = 1200;

interface RowListProps<Row> {
  label: string;
  /** Its CSS sets `--columns`. */
  class: string;
  head: ComponentChildren;
  rows: readonly Row[];
  /** What the rows answer, such as the filters and the page. When it changes, they do at once. */
  question: string;
  /** A keyed `tr`. Its link with `data-row` covers it. */
  children(row: Row): JSX.Element;
}

/** A table of live rows. They keep still while the pointer moves over them, so that a click lands where it was aimed. */
export function RowList<Row>(props: RowListProps<Row>): JSX.Element {
  const [isAiming, setAiming] = useState(false);
  const timer = useRef<ReturnType<typeof setTimeout> | undefined>(undefined);
  const shown = useRef(props);
  if (!isAiming || shown.current.question !== props.question) shown.current = props;
  useEffect(() => () => clearTimeout(timer.current), []);

  // A row that is moved loses the focus.
  const focused = document.activeElement;
  useLayoutEffect(() => {
    if (document.activeElement === document.body && focused instanceof HTMLElement)
      focused.focus({ preventScroll: true });
  });

  function aim(): void {
    setAiming(true);
    clearTimeout(timer.current);
    timer.current = setTimeout(() => setAiming(false), HOLD_MS);
  }

  return (
    <table class={`row-list ${props.class}`} aria-label={props.label}>
      <thead>
        <tr>{props.head}</tr>
      </thead>
      <tbody onPointerMove={aim} onPointerLeave={() => setAiming(false)}>
        {shown.current.rows.map((row) => props.children(row))}
      </tbody>
    </table>
  );
}

interface PagerStep {
  label: string;
  /** Absent at the end. */
  href?: string;
}

export function Pager({
  back,
  on,
  children,
}: {
  back: PagerStep;
  on: PagerStep;
  children: ComponentChildren;
}): JSX.Element {
  const step = ({ label, href }: PagerStep, isBack: boolean): JSX.Element => (
    <a class="button" href={href} aria-disabled={href === undefined || undefined} onClick={href ? showTop : undefined}>
      {isBack && <Icon name="chevron-left" size={12} />}
      {label}
      {!isBack && <Icon name="chevron-right" size={12} />}
    </a>
  );
  return (
    <nav class="pager" aria-label="Pages">
      <span class="numeric">{children}</span>
      {(back.href ?? on.href) && [step(back, true), step(on, false)]}
    </nav>
  );
}

function showTop(): void {
  document.querySelector(".row-list")?.scrollIntoView();
}
