import { finished } from "node:stream/promises";
import type { JsonObject } from "../../../core/events/json.js";
import type { Limits } from "../../../core/events/limits.js";
import type { TraceFormat } from "../format.js";
import { FileRecord, type RecordSink } from "./record.js";
import { countLineEnds } from "./record-layout.js";
import { tooLarge } from "./too-large.js";

interface CsvHeader {
  line: number;
  delimiter: string;
}

/** The header of a table that a format knows. Spreadsheets change the delimiter, and people put a title above it. */
export function findCsvHeader(opening: string, formats: readonly TraceFormat[]): CsvHeader | undefined {
  if (/^\s*[{[]/.test(opening)) return undefined;
  const tables = formats.flatMap((format) => format.columns ?? []);
  for (const [index, line] of opening.split("\n", 10).entries()) {
    const delimiter = [",", ";", "\t", "|"].find((each) => {
      const columns = line.split(each).map((cell) => columnName(cell).replaceAll("_", ""));
      return tables.some((table) => table.every((column) => columns.includes(column)));
    });
    if (delimiter) return { line: index + 1, delimiter };
  }
  return undefined;
}

/** Gives each row as a record, with the header's names as keys and without its empty cells. */
export async function readCsvRecords(
  texts: AsyncIterable<string>,
  header: CsvHeader,
  limits: Limits,
  sink: RecordSink,
): Promise<void> {
  const { parse } = await import("csv-parse");
  let columns: string[] | undefined;
  let isTooLarge = false;
  const readRow = (cells: string[], lastLine: number): void => {
    const line = cells.reduce((first, cell) => first - countLineEnds(cell), lastLine);
    if (columns === undefined) {
      columns = cells.map(columnName);
    } else if (cells.slice(columns.length).some((cell) => cell.trim() !== "")) {
      sink.fault({ kind: "broken", line, message: `the row has ${cells.length} cells, the header ${columns.length}` });
    } else {
      const entries = columns
        .map((name, index) => [name, cellText(cells[index] ?? "", header)])
        .filter(([, cell]) => cell);
      sink.record(new FileRecord(Object.fromEntries(entries) as JsonObject, { line }));
    }
  };
  const parser = parse({
    delimiter: header.delimiter,
    from_line: header.line,
    max_record_size: limits.maxLineBytes,
    relax_column_count: true,
    relax_quotes: true,
    skip_records_with_empty_values: true,
    skip_records_with_error: true,
    on_record: (cells, { lines }) => void readRow(cells, lines),
    on_skip: (error) => {
      const line = typeof error?.lines === "number" ? error.lines : undefined;
      const cause = error?.code === "CSV_QUOTE_NOT_CLOSED" ? "a quote is not closed" : error?.code;
      const fault = error?.code === "CSV_MAX_RECORD_SIZE" ? tooLarge("maxLineBytes", limits) : undefined;
      if (!isTooLarge) sink.fault({ line, ...(fault ?? { kind: "broken", message: `not valid CSV: ${cause}` }) });
      isTooLarge ||= fault !== undefined;
    },
  }).resume();
  for await (const text of texts) {
    await new Promise((resolve) => parser.write(text, resolve));
    // Nothing tells where a row of that size ends, so the reading stops there.
    if (isTooLarge || sink.done) return;
  }
  await finished(parser.end());
}

/** Spreadsheets that separate cells by semicolons write a decimal comma. */
function cellText(cell: string, { delimiter }: CsvHeader): string {
  return delimiter === ";" ? cell.trim().replace(/^(-?\d+),(\d+)$/, "$1.$2") : cell.trim();
}

function columnName(cell: string): string {
  return cell.replaceAll('"', "").trim().toLowerCase().replace(/[ -]/g, "_");
}
