import type { JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import uPlot from "uplot";
import { useObservable } from "../data/observable.js";
import { type ChartShape, plotData, plotOptions } from "./chart-options.js";
import { isDark } from "./theme.js";
import { formatExact } from "./time.js";
import "uplot/dist/uPlot.min.css";
import "./chart.css";

interface ChartProps extends ChartShape {
  /** What it shows, in words. */
  label: string;
  /** Default: shown for more than one series. */
  legend?: boolean;
  /** A click on the time with this index. */
  onPick?(index: number): void;
}

/** Values over time, with those under the pointer in a tooltip. */
export function Chart(props: ChartProps): JSX.Element {
  const { label, times, series, kind, height, format = String, legend = series.length > 1 } = props;
  const host = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot | undefined>(undefined);
  const latest = useRef(props);
  latest.current = props;
  const [hover, setHover] = useState<{ index: number; left: number; isRight: boolean }>();
  const look = JSON.stringify([useObservable(isDark), kind, height, series.map(({ values, ...rest }) => rest)]);

  useLayoutEffect(() => {
    const element = host.current;
    if (!element) return undefined;
    const setCursor = ({ cursor: { idx, left = -1 }, over, width }: uPlot): void => {
      const isOver = typeof idx === "number" && left >= 0;
      setHover(isOver ? { index: idx, left: left + over.offsetLeft, isRight: left > width / 2 } : undefined);
    };
    const options = { ...plotOptions(() => latest.current, element), hooks: { setCursor: [setCursor] } };
    const created = new uPlot(options, plotData(latest.current), element);
    created.over.addEventListener("click", () => {
      if (typeof created.cursor.idx === "number") latest.current.onPick?.(created.cursor.idx);
    });
    const resizes = new ResizeObserver(() => created.setSize({ width: element.clientWidth, height: created.height }));
    resizes.observe(element);
    plot.current = created;
    return () => {
      resizes.disconnect();
      created.destroy();
    };
  }, [look]);
  useLayoutEffect(() => plot.current?.setData(plotData(latest.current)), [times, series]);

  const time = hover && times[hover.index];
  const keys = (index?: number): JSX.Element[] =>
    series.map(({ label, color, values }) => {
      const value = index === undefined ? undefined : values[index];
      return (
        <span key={label} class="chart-key">
          <i style={{ background: `var(${color})` }} />
          {label}
          {value !== undefined && <b>{value === null ? "–" : format(value)}</b>}
        </span>
      );
    });
  return (
    <div class={props.onPick ? "chart chart-pickable" : "chart"}>
      {/* The plot takes its size late, which would move what lies below it. */}
      <div ref={host} class="chart-plot" style={{ height: `${height}px` }} role="img" aria-label={label} />
      {hover && time !== undefined && (
        <div class={hover.isRight ? "chart-tip chart-tip-before" : "chart-tip"} style={{ left: `${hover.left}px` }}>
          <span class="muted">{formatExact(time)}</span>
          {keys(hover.index)}
        </div>
      )}
      {legend && <div class="chart-legend">{keys()}</div>}
    </div>
  );
}
