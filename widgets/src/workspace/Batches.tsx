/** Earlier changes, each of which can be taken back. */
import { useState } from "preact/hooks";
import { Escaped, Pager, type Paging } from "../shared/parts";
import { useMayEdit } from "../shared/place";
import type { Step } from "../shared/Plan";
import { type Actions, useErased, useQuery, useStore } from "../shared/store";

interface Listing {
  rows: { code: string; what: string; when: string; undone: boolean }[];
  paging: Paging;
}

export function Batches(props: { imports: boolean; actions: Actions; undone?: () => void }) {
  const store = useStore();
  const mayEdit = useMayEdit()();
  const [page, setPage] = useState(0);
  const [outcome, setOutcome] = useState<string>();
  useErased(() => setOutcome(undefined));
  const listing = useQuery<Listing>("batches", { imports: props.imports, page }).data;
  const undo = (code: string) =>
    store.call<Step>("undo", { code }).then(
      ({ html }) => (setOutcome(html), props.undone?.()),
      (error: Error) => props.actions.say({ text: error.message, failed: true }),
    );
  if (!listing?.rows.length) return null;
  const title = props.imports ? "Earlier imports" : "Earlier changes";
  return (
    <section class="mkw-tile" aria-label={title}>
      <h4>{title}</h4>
      {outcome && <Escaped html={outcome} />}
      {listing.rows.map(({ code, what, when, undone }) => (
        <div key={code} class="mkw-line">
          <span class="mkw-grow">{what}</span>
          <span class="mkw-quiet">
            {when} · {code}
          </span>
          <button disabled={undone || !mayEdit} onClick={() => undo(code)}>
            {undone ? "Undone" : "Undo"}
          </button>
        </div>
      ))}
      <Pager paging={listing.paging} go={setPage} />
    </section>
  );
}
