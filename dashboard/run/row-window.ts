import type { RefObject } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";

/** Rows drawn beyond each edge, so that a quick scroll shows no gap. */
const SPARE_ROWS = 12;
/** The share of the height that lies above a row that was jumped to: what led up to it. */
const LEAD_IN = 0.4;

/** The part of a long list that is in view. Every row is as high as the scroller's `--row-height`. */
export interface RowWindow {
  scroller: RefObject<HTMLDivElement | null>;
  /** The indexes in view; `end` is exclusive. */
  first: number;
  end: number;
  /** Those to draw. */
  indexes: number[];
  onScroll(): void;
  show(index: number, isJump: boolean): void;
}

/** While `isGrowing`, a reader who is at the end stays there. */
export function useRowWindow(count: number, isGrowing: boolean): RowWindow {
  const scroller = useRef<HTMLDivElement>(null);
  const [{ first, end }, setRange] = useState({ first: 0, end: 0 });
  const tail = useRef({ isFollowed: false, placedAt: -1 });

  function measure(): void {
    if (scroller.current === null) return;
    const { scrollTop, clientHeight } = scroller.current;
    const { row } = sizesOf(scroller.current);
    const range = { first: Math.floor(scrollTop / row), end: Math.ceil((scrollTop + clientHeight) / row) };
    setRange((before) => (before.first === range.first && before.end === range.end ? before : range));
  }

  function onScroll(): void {
    const element = scroller.current;
    if (element && element.scrollTop !== tail.current.placedAt)
      tail.current = { isFollowed: isAtEnd(element), placedAt: -1 };
    measure();
  }

  function show(index: number, isJump: boolean): void {
    const element = scroller.current;
    if (element === null) return;
    const { row, height } = sizesOf(element);
    const top = index * row;
    const margin = isJump ? row : 0;
    const nearest = Math.min(top - margin, Math.max(element.scrollTop, top + row + margin - height));
    if (nearest !== element.scrollTop)
      element.scrollTop = isJump ? (index - Math.floor((height * LEAD_IN) / row)) * row : nearest;
    tail.current = { isFollowed: false, placedAt: element.scrollTop };
    measure();
  }

  useLayoutEffect(() => {
    const observer = new ResizeObserver(measure);
    if (scroller.current) observer.observe(scroller.current);
    return () => observer.disconnect();
  }, []);

  // Only a list that had all come in is followed: further pages of a long run are not news.
  const wasGrowing = useRef(false);
  useLayoutEffect(() => {
    const element = scroller.current;
    if (element && wasGrowing.current && tail.current.isFollowed) element.scrollTop = element.scrollHeight;
    if (element && tail.current.placedAt < 0) tail.current.isFollowed = isAtEnd(element);
    wasGrowing.current = isGrowing;
    measure();
  }, [count, isGrowing]);

  const from = Math.max(0, first - SPARE_ROWS);
  const length = Math.max(0, Math.min(count, end + SPARE_ROWS) - from);
  const indexes = Array.from({ length }, (_, offset) => from + offset);
  return { scroller, first, end: Math.min(end, count), indexes, onScroll, show };
}

/** On a phone, the padding stands for the part that the details cover. */
function sizesOf(element: HTMLElement): { row: number; height: number } {
  const style = getComputedStyle(element);
  return {
    row: Number.parseFloat(style.getPropertyValue("--row-height")),
    height: element.clientHeight - Number.parseFloat(style.paddingBottom),
  };
}

function isAtEnd({ scrollTop, clientHeight, scrollHeight }: HTMLElement): boolean {
  return scrollHeight - scrollTop - clientHeight < 4;
}
