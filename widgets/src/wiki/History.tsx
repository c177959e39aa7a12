/** A page's revisions, and what each one changed. */
import { useState } from "preact/hooks";
import { arrowsAmong, Escaped, Pager, type Paging, Pending } from "../shared/parts";
import { useMayEdit } from "../shared/place";
import { type Actions, useQuery } from "../shared/store";
import type { PageData } from "./Reading";

interface Revisions {
  rows: { revision: number; when: string; by: string }[];
  paging: Paging;
}

export function History({ page, actions }: { page: PageData; actions: Actions }) {
  const mayEdit = useMayEdit()();
  const [shown, setShown] = useState(0);
  const [picked, pick] = useState<number>();
  const { id, revision } = page;
  const chosen = picked ?? revision;
  const list = useQuery<Revisions>("history", { id, page: shown }).data;
  const diff = useQuery<string>("diff", { id, old: null, new: chosen });
  const revert = async () => {
    const done = { text: `The text of revision ${chosen} is back.` };
    if (await actions.act("revert", { id, to: chosen, revision }, done)) pick(undefined);
  };
  return (
    <div class="mkw-history">
      <div class="mkw-pane" onKeyDown={arrowsAmong(".mkw-item")}>
        {list?.rows.map((row) => (
          <button
            key={row.revision}
            class="mkw-item mkw-leaf"
            aria-current={row.revision === chosen}
            onClick={() => pick(row.revision)}
          >
            <span>Revision {row.revision}</span>
            <span class="mkw-quiet">
              {row.when} by {row.by}
            </span>
          </button>
        ))}
        {list && <Pager paging={list.paging} go={setShown} />}
      </div>
      <div class="mkw-pane mkw-page">
        {diff.data ? <Escaped html={diff.data} /> : <Pending answer={diff} />}
        {mayEdit && page.editable && chosen < revision && (
          <button onClick={revert}>Bring this text back</button>
        )}
      </div>
    </div>
  );
}
