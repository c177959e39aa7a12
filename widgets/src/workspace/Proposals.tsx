/** What agents have asked for, which only a person may do. */
import { Passage, type Row } from "../shared/parts";
import { type Actions, useQuery } from "../shared/store";
import { useWorkspace } from "./frame";
import { Rows } from "./Rows";
import { figure } from "./standing";

interface Waiting {
  total: number;
  rows: {
    id: string;
    action: string;
    asks: string;
    reason: string;
    records: Row[];
    space: string | null;
    readers: string[];
  }[];
}

export function Proposals({ actions }: { actions: Actions }) {
  const host = useWorkspace();
  const waiting = useQuery<Waiting>("proposals").data;
  if (!waiting?.total) return null;
  return (
    <section aria-label="Agents ask">
      <h4>
        Agents ask <span class="mkw-count">{figure(waiting.total)}</span>
      </h4>
      {waiting.rows.map(({ id, action, asks, reason, records, space, readers }) => (
        <div key={id} class="mkw-proposal">
          <Passage
            passage={{ pieces: [asks], badges: [], detail: reason && `Its reason: ${reason}` }}
          />
          <div class="mkw-step mkw-scroll">
            <Rows rows={records} actions={actions} />
          </div>
          {readers.length > 0 && (
            <span class="mkw-quiet">Who will read this, with the reason: {readers.join(", ")}</span>
          )}
          <div class="mkw-bar">
            {action === "forget" ? (
              <button onClick={() => host.forget({ proposal: id })}>Review…</button>
            ) : (
              <button onClick={() => actions.act("decide", { id, promote: true })}>
                {space ? `Promote to ${space}` : "Promote"}
              </button>
            )}
            <button onClick={() => actions.act("decide", { id, promote: false })}>Decline</button>
          </div>
        </div>
      ))}
    </section>
  );
}
