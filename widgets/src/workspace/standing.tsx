/** The store's counts and health, which the sidebar and the overview both show. */
import { useRef, useState } from "preact/hooks";
import { useTick } from "../shared/clock";
import { useMayEdit } from "../shared/place";
import { type Actions, useQuery } from "../shared/store";
import { Blank } from "./frame";
import { Icon } from "./Icon";

export interface Standing {
  types: Record<string, number>;
  statuses: Record<string, number>;
  scopes: [string, number][];
  concerns: string[];
  /** Of the file. A server does not tell. */
  size: number | null;
  index: { model: string | null; all: number; waiting: number };
}

export const figure = (n: number) => n.toLocaleString("en");

export function useStanding() {
  // Embedding is no change to the records, so it is asked about while any is left to do.
  const waiting = useRef(false);
  const answer = useQuery<Standing>("standing", { tick: useTick(2, waiting.current) });
  const [, setWaiting] = useState(false);
  if (answer.data && waiting.current !== answer.data.index.waiting > 0)
    setWaiting((waiting.current = !waiting.current));
  return answer;
}

export const isEmpty = ({ types, statuses }: Standing) =>
  ![...Object.values(types), ...Object.values(statuses)].some(Boolean);

export const NothingToRead = () => (
  <Blank icon="Spaces" title="Nothing to read yet" text="What its editors add will appear here." />
);

export function Health({ standing }: { standing: Standing }) {
  return (
    <ul class="mkw-health">
      {standing.concerns.map((concern) => (
        <li class="mkw-concern">
          <Icon name="alert" /> {concern}
        </li>
      ))}
      {standing.concerns.length === 0 && <li>✓ No conflicts, and nothing in quarantine</li>}
    </ul>
  );
}

export function Indexing({ standing, actions }: { standing: Standing; actions: Actions }) {
  const mayEdit = useMayEdit()();
  const { model, all, waiting } = standing.index;
  if (!model) return <div class="mkw-quiet">Search is by keyword alone.</div>;
  return (
    <div class="mkw-indexing">
      <progress aria-label="Embedded" value={all - waiting} max={all || 1} />
      <div class="mkw-bar">
        <span class="mkw-quiet mkw-grow">
          {figure(all - waiting)} of {figure(all)} passages embedded
        </span>
        {mayEdit && waiting > 0 && (
          <button onClick={() => actions.act("index", {})}>Embed now</button>
        )}
      </div>
    </div>
  );
}
