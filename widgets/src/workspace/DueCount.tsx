/** The status bar's count of what is due. */
import { useTick } from "../shared/clock";
import { useQuery } from "../shared/store";
import { keyOf, Pane, useWorkspace } from "./frame";
import { Icon } from "./Icon";
import type { Due } from "./Sidebar";

export function DueCount() {
  const { store } = useWorkspace().state;
  return (
    store && (
      <Pane key={keyOf(store)} kind="summary">
        <Count />
      </Pane>
    )
  );
}

function Count() {
  const host = useWorkspace();
  const due = useQuery<Due>("due", { tick: useTick(60) }).data;
  return (
    due && (
      <button
        class="mkw-flat"
        title="Commitments that are overdue, or due within two working days"
        onClick={() => host.show("Commitments")}
      >
        <Icon name="Commitments" /> {due.total} due
        {due.overdue > 0 && `, ${due.overdue} overdue`}
      </button>
    )
  );
}
