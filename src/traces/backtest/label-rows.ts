import { type CsvError, parse } from "csv-parse/sync";
import { isObject } from "../../core/events/json.js";
import { DEFAULT_LIMITS } from "../../core/events/limits.js";
import type { Place, TraceRecord } from "../readers/format.js";
import { RecordSplitter } from "../readers/input/record-splitter.js";
import { type Columns, findColumns, NEEDED_COLUMNS } from "./label-columns.js";

/** One row of a table, or one JSON object. */
export interface LabelRow {
  place: Place;
  names: readonly string[];
  cells: readonly string[];
  columns: Columns;
}

interface RowSink {
  row(row: LabelRow): void;
  problem(message: string, place?: Place): void;
}

interface Header {
  /** The index of the header's line. */
  index: number;
  delimiter: string;
  names: string[];
  columns: Columns | string;
}

const DELIMITERS = [",", ";", "\t", "|"];
const MAX_TITLE_LINES = 50;
const LENIENT = { relax_column_count: true, relax_quotes: true, ltrim: true } as const;

/** Splits a labels file into rows. The text, not the file's name, decides between a table and JSON. */
export function readLabelRows(text: string, sink: RowSink): void {
  const lines = text.split("\n");
  const isJson = /^\s*(?:\{\s*["}]|\[\s*[{\]])/.test(text);
  const header = isJson ? undefined : findHeader(lines);
  if (header) readTable(lines, header, sink);
  else if (isJson || /^[ \t]*[{[]/m.test(text.slice(0, 2000))) readJson(text, sink);
  else if (text.trim() === "") sink.problem("the file is empty");
  else if (text.startsWith("PK\x03\x04")) sink.problem("it is a workbook or an archive; save the sheet as CSV");
  else sink.problem(`no header row names ${NEEDED_COLUMNS} column; begin the file with: file,outcome`, { line: 1 });
}

/** A header that names a file is preferred, since a title above it may well speak of a run and its result. */
function findHeader(lines: readonly string[]): Header | undefined {
  let withoutFile: Header | undefined;
  for (const [index, line] of lines.slice(0, MAX_TITLE_LINES).entries()) {
    for (const delimiter of DELIMITERS) {
      const [names = []] = parse(line, { ...LENIENT, delimiter, skip_records_with_error: true });
      const columns = findColumns(names);
      if (columns === undefined) continue;
      if (typeof columns === "string" || columns.file !== undefined) return { index, delimiter, names, columns };
      withoutFile ??= { index, delimiter, names, columns };
    }
  }
  return withoutFile;
}

function readTable(lines: readonly string[], { index, delimiter, names, columns }: Header, sink: RowSink): void {
  if (typeof columns === "string") {
    sink.problem(columns, { line: index + 1 });
    return;
  }
  let line = index + 2;
  let header = { names, columns };
  const readRow = (cells: string[], linesRead: number): void => {
    const place = { line };
    line = index + 2 + linesRead;
    const isRule = cells.every((cell) => /^[\s:=`-]*$/.test(cell));
    if (isRule || cells[0]?.startsWith("# ")) return;
    // Files that were joined repeat their header.
    const repeated = findColumns(cells);
    const isHeader = typeof repeated === "object" && (repeated.file !== undefined || header.columns.file === undefined);
    if (isHeader) header = { names: cells, columns: repeated };
    else if (cells.slice(header.names.length).some((cell) => cell.trim() !== "")) {
      sink.problem(
        `the row has ${cells.length} cells, the header ${header.names.length}; quote a cell with a "${delimiter}"`,
        place,
      );
    } else sink.row({ place, cells, ...header });
  };
  try {
    parse(lines.slice(index + 1).join("\n"), {
      ...LENIENT,
      delimiter,
      on_record: (cells, info) => void readRow(cells, info.lines),
    });
  } catch (error) {
    const { code } = error as CsvError;
    const cause = code === "CSV_QUOTE_NOT_CLOSED" ? "a quote is not closed" : `not valid CSV (${code})`;
    sink.problem(`${cause}, so the rows from here on were not read`, { line });
  }
}

function readJson(text: string, sink: RowSink): void {
  const readObject = (value: unknown, place: Place): void => {
    const fields = isObject(value) ? value : {};
    const names = Object.keys(fields);
    const columns = findColumns(names) ?? `a label must be an object with ${NEEDED_COLUMNS}`;
    if (typeof columns === "string") sink.problem(columns, place);
    else sink.row({ place, names, columns, cells: Object.values(fields).map(cellOf) });
  };
  const record = ({ value, place, placeOf }: TraceRecord): void => {
    const list = isObject(value) ? value.labels : undefined;
    if (!Array.isArray(list)) readObject(value, place);
    else for (const [index, item] of list.entries()) readObject(item, placeOf("labels", index));
  };
  new RecordSplitter(DEFAULT_LIMITS, {
    done: false,
    record,
    partialRecord: record,
    fault: ({ kind, message, ...place }) => sink.problem(message, place),
  }).push(text, true);
}

function cellOf(value: unknown): string {
  return typeof value === "string" ? value : value === null ? "" : JSON.stringify(value);
}
