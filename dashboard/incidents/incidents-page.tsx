import type { JSX } from "preact";
import { useTitle } from "../routing/navigation.js";
import { PageHeader } from "../ui/page.js";
import { IncidentBoard } from "./incident-board.js";

export function IncidentsPage(): JSX.Element {
  useTitle("Incidents");
  return (
    <>
      <PageHeader title="Incidents">The fleet's alarms, grouped by their cause.</PageHeader>
      <IncidentBoard />
    </>
  );
}
