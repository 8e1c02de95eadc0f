import type { ComponentChildren, JSX } from "preact";
import { Button } from "./button.js";

interface ShowMoreProps {
  showsAll: boolean;
  onChange(showsAll: boolean): void;
  children: ComponentChildren;
}

/** The button under something that is cut short. */
export function ShowMore({ showsAll, onChange, children }: ShowMoreProps): JSX.Element {
  return (
    <Button variant="quiet" small icon={showsAll ? "chevron-up" : "chevron-down"} onClick={() => onChange(!showsAll)}>
      {children}
    </Button>
  );
}
