import type { JsonObject } from "../../../core/events/json.js";
import { FileRecord, type RecordSink } from "./record.js";

interface CsvHeader {
  line: number;
  delimiter: string;
}

/** The header of a table of events. Spreadsheets change the delimiter, and people put a title above it. */
export function findCsvHeader(opening: string): CsvHeader | undefined {
  if (/^\s*[{[]/.test(opening)) return undefined;
  for (const [index, line] of opening.split("\n", 10).entries()) {
    const delimiter = [",", ";", "\t", "|"].find((each) => {
      const columns = line.split(each).map(columnName);
      return columns.includes("event_type") && columns.includes("action");
    });
    if (delimiter) return { line: index + 1, delimiter };
  }
  return undefined;
}

/** Gives each row as a record, with the header's names as keys and without its empty cells. */
export async function readCsvRecords(text: string, header: CsvHeader, sink: RecordSink): Promise<void> {
  const { parse } = await import("csv-parse/sync");
  let columns: string[] | undefined;
  const readRow = (cells: string[], lastLine: number): void => {
    const line = lastLine - cells.join("").split("\n").length + 1;
    if (columns === undefined) {
      columns = cells.map(columnName);
    } else if (cells.slice(columns.length).some((cell) => cell.trim() !== "")) {
      sink.fault({ kind: "broken", line, message: `the row has ${cells.length} cells, the header ${columns.length}` });
    } else {
      const entries = columns.map((name, index) => [name, cells[index]?.trim()]).filter(([, cell]) => cell);
      sink.record(new FileRecord(Object.fromEntries(entries) as JsonObject, { line }));
    }
  };
  parse(text, {
    delimiter: header.delimiter,
    from_line: header.line,
    relax_column_count: true,
    relax_quotes: true,
    skip_records_with_empty_values: true,
    skip_records_with_error: true,
    on_record: (cells, { lines }) => void readRow(cells, lines),
    on_skip: (error) => {
      const line = typeof error?.lines === "number" ? error.lines : undefined;
      const isCut = error?.code === "CSV_QUOTE_NOT_CLOSED";
      sink.fault({ kind: "broken", line, message: `not valid CSV: ${isCut ? "a quote is not closed" : error?.code}` });
    },
  });
}

function columnName(cell: string): string {
  return cell.replaceAll('"', "").trim().toLowerCase().replace(/[ -]/g, "_");
}
