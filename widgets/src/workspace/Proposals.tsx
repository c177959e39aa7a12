/** What agents have asked for, which only a person may do. */
import { Passage, type Row } from "../shared/parts";
import { type Actions, useQuery } from "../shared/store";
import { useWorkspace } from "./frame";
import { figure } from "./standing";

interface Waiting {
  total: number;
  rows: { id: string; action: string; asks: string; reason: string; records: Row[] }[];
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
      {waiting.rows.map(({ id, action, asks, reason, records }) => (
        <div key={id} class="mkw-proposal">
          <Passage passage={{ pieces: [asks], badges: [], detail: reason }} />
          {records.map(({ passage }) => (
            <div class="mkw-step">
              <Passage passage={{ ...passage, detail: "" }} />
            </div>
          ))}
          <div class="mkw-bar">
            {action === "forget" ? (
              <button onClick={() => host.forget({ proposal: id })}>Review…</button>
            ) : (
              <button onClick={() => actions.act("decide", { id, promote: true })}>Promote</button>
            )}
            <button onClick={() => actions.act("decide", { id, promote: false })}>Decline</button>
          </div>
        </div>
      ))}
    </section>
  );
}
