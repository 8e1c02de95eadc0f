import uPlot from "uplot";

interface ChartSeries {
  label: string;
  /** One for each time; `null` leaves a gap. */
  values: readonly (number | null)[];
  /** A token, such as `--series-1` or `--bad-solid`. */
  color: string;
  /** Of a line. Default 1.5. */
  width?: number;
  dashed?: boolean;
  /** Shades the area under a line. */
  filled?: boolean;
}

export interface ChartShape {
  /** Milliseconds, ascending. For bars, the start of each. */
  times: readonly number[];
  series: readonly ChartSeries[];
  /** `steps` holds a value until the next. Bars are stacked, the first series lowest. Default `lines`. */
  kind?: "lines" | "steps" | "bars";
  /** The top of the axis. Default: to fit. */
  max?: number;
  /** The ends of the time axis. Default: to fit. */
  range?: readonly [number, number];
  height: number;
  format?(value: number): string;
}

const DAY_MS = 86_400_000;
const WHOLE_STEPS = [0, 1, 2, 3, 4, 5, 6, 7, 8].flatMap((power) => [1, 2, 5].map((step) => step * 10 ** power));

/** Bars are drawn tallest first, each as high as the sum of those under it. */
export function plotData({ times, series, kind }: ChartShape): uPlot.AlignedData {
  if (kind !== "bars") return [[...times], ...series.map(({ values }) => [...values])];
  const sums = times.map(() => 0);
  const stacked = series.map(({ values }) =>
    values.map((value, index) => {
      sums[index] = (sums[index] ?? 0) + (value ?? 0);
      return value ? sums[index] : null;
    }),
  );
  return [[...times], ...stacked.reverse()];
}

/** `shape` is asked on each draw, so that new data needs no new plot. */
export function plotOptions(shape: () => ChartShape, host: HTMLElement): uPlot.Options {
  const { series, kind, height } = shape();
  const isBars = kind === "bars";
  const axis: uPlot.Axis = {
    stroke: colorOf("--text-faint", host),
    font: `11px ${getComputedStyle(host).fontFamily}`,
    ticks: { show: false },
    grid: { stroke: colorOf("--border", host), width: 1 },
  };
  return {
    width: host.clientWidth,
    height,
    ms: 1,
    padding: [10, 16, 0, 0],
    legend: { show: false },
    cursor: { y: false, drag: { x: false, y: false }, ...(isBars && { points: { show: false } }) },
    scales: {
      x: { range: () => timeRange(shape()) },
      y: { range: (_plot, _low, high) => [0, shape().max ?? (high > 0 ? high * 1.1 : 1)] },
    },
    axes: [
      {
        ...axis,
        grid: { show: false },
        size: 28,
        space: 90,
        values: (_plot, times, _axis, _space, step) => timeLabels(times, step),
      },
      {
        ...axis,
        size: 44,
        ...(isBars && { incrs: WHOLE_STEPS }),
        values: (_plot, values) => values.map((value) => shape().format?.(value) ?? String(value)),
      },
    ],
    series: [{}, ...(isBars ? series.toReversed() : series).map((each) => plotSeries(each, kind, host))],
  };
}

function plotSeries(series: ChartSeries, kind: ChartShape["kind"], host: HTMLElement): uPlot.Series {
  const color = colorOf(series.color, host);
  if (kind === "bars") {
    return {
      fill: color,
      stroke: color,
      width: 0,
      points: { show: false },
      paths: uPlot.paths.bars?.({ size: [0.78, 40] }),
    };
  }
  return {
    stroke: color,
    width: series.width ?? 1.5,
    dash: series.dashed ? [4, 4] : undefined,
    fill: series.filled ? color.replace(")", ", 0.1)") : undefined,
    // A line through one point would show nothing.
    points: { show: (plot) => plot.data[0].length === 1, fill: color },
    ...(kind === "steps" && { paths: uPlot.paths.stepped?.({ align: 1 }) }),
  };
}

function timeRange({ times, kind, range }: ChartShape): [number, number] {
  if (range) return [...range];
  const first = times[0] ?? 0;
  const last = times.at(-1) ?? 0;
  if (first === last) return [first - 60_000, last + 60_000];
  const margin = kind === "bars" ? (last - first) / (times.length - 1) / 2 : 0;
  return [first - margin, last + margin];
}

function timeLabels(times: number[], stepMs: number): string[] {
  const day = new Intl.DateTimeFormat(undefined, {
    month: "short",
    ...(stepMs >= 28 * DAY_MS ? { year: "numeric" } : { day: "numeric" }),
  });
  const clock = new Intl.DateTimeFormat(undefined, {
    timeStyle: stepMs < 60_000 ? "medium" : "short",
    hourCycle: "h23",
  });
  const isMidnight = (time: number): boolean => new Date(time).setHours(0, 0, 0, 0) === time;
  return times.map((time) => (stepMs >= DAY_MS || isMidnight(time) ? day : clock).format(time));
}

/** A canvas knows neither tokens nor `light-dark()`, so an element resolves them. */
function colorOf(token: string, host: HTMLElement): string {
  host.style.color = `var(${token})`;
  const { color } = getComputedStyle(host);
  host.style.color = "";
  return color;
}
