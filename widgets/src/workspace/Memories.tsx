/** Every record in a table, with filters, a selection to act on, and one record in full. */
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { Filters, type Found, Parts, type Start } from "../recall/Recall";
import { Detail } from "../shared/Detail";
import {
  count,
  NoticeBar,
  onEscape,
  Pager,
  Passage,
  Pending,
  SearchBox,
  submitting,
} from "../shared/parts";
import { edits, prefixOf, spaceOf, usePlace } from "../shared/place";
import { Plan, type Proposal } from "../shared/Plan";
import { useActions, useErased, useQuery, useStore } from "../shared/store";
import { Blank, useWorkspace } from "./frame";
import { Promote } from "./Promote";
import { figure } from "./standing";

type Table = Found<{ title: string; kind: string; scope: string; source: string; when: string }>;

const FIRST = { query: "", filters: {} as Record<string, string>, page: 0 };

export function Memories() {
  const store = useStore();
  const actions = useActions();
  const [asked, setAsked] = useState(FIRST);
  const [chosen, setChosen] = useState(new Set<string>());
  const [open, setOpen] = useState<string>();
  const [proposal, propose] = useState<Proposal>();
  const [promoting, setPromoting] = useState(false);
  const answer = useQuery<Table>("search", asked);
  const start = useQuery<Start>("start");
  // What a filter hides is not selected, so that no plan reaches what cannot be seen.
  const narrow = (changes: Partial<typeof FIRST>) => {
    setAsked({ ...asked, ...changes, page: 0 });
    setChosen(new Set());
  };
  const { wanted } = useWorkspace().state;
  useLayoutEffect(() => wanted && narrow({ ...FIRST, filters: { ...wanted } }), [wanted]);
  useErased(() => {
    narrow(FIRST);
    setOpen(undefined);
    setPromoting(false);
  });
  const found = answer.data;
  const chooseAll = () =>
    store.call<string[]>("every", { filters: asked.filters }).then(
      (ids) => setChosen(new Set(ids)),
      (error: Error) => actions.say({ text: error.message, failed: true }),
    );
  const parts = found?.rows.find((row) => row.id === open)?.parts;
  const narrowed = asked.query || Object.values(asked.filters).some(Boolean);

  return (
    <>
      <div class="mkw-head mkw-bar">
        <SearchBox
          class="mkw-grow"
          label="Search memory"
          value={asked.query}
          onFocus={() => store.call("prepare").catch(() => {})}
          change={(query) => narrow({ query })}
        />
        <Filters
          choices={start.data?.choices}
          filters={asked.filters}
          change={(filters) => narrow({ filters })}
        />
      </div>
      <NoticeBar actions={actions} />
      {found?.weak && (
        <p class="mkw-notice">Nothing here looks like an answer. These come closest.</p>
      )}
      <div class="mkw-split" onKeyDown={onEscape(() => setOpen(undefined))}>
        <div class="mkw-body" key={found?.paging.page} aria-busy={answer.behind}>
          {!found ? (
            <Pending answer={answer} />
          ) : found.rows.length ? (
            <Records rows={found.rows} {...{ chosen, setChosen, open, setOpen }} />
          ) : narrowed ? (
            <Blank icon="Audit" title="No record matches" text="Try other words, or fewer filters.">
              <button onClick={() => narrow(FIRST)}>Show all</button>
            </Blank>
          ) : (
            <Blank
              icon="Memories"
              title="Nothing is stored yet"
              text="What you import or remember appears here."
            />
          )}
        </div>
        {open && (
          <aside aria-label={`Record ${open}`}>
            <div class="mkw-bar">
              <h3 class="mkw-grow">{open}</h3>
              <button class="mkw-flat" aria-label="Close" onClick={() => setOpen(undefined)}>
                ✕
              </button>
            </div>
            <Detail id={open} actions={actions} propose={propose}>
              {parts && <Parts parts={parts} />}
            </Detail>
          </aside>
        )}
      </div>
      <div class="mkw-foot mkw-bar">
        {chosen.size ? (
          <Bulk
            ids={[...chosen]}
            propose={propose}
            promote={() => setPromoting(true)}
            clear={() => setChosen(new Set())}
          >
            {found && !asked.query.trim() && chosen.size < found.paging.total && (
              <button type="button" class="mkw-flat mkw-more" onClick={chooseAll}>
                Select all {figure(found.paging.total)}
              </button>
            )}
          </Bulk>
        ) : (
          <span class="mkw-quiet mkw-grow">{found?.summary}</span>
        )}
        {found && <Pager paging={found.paging} go={(page) => setAsked({ ...asked, page })} />}
      </div>
      {promoting && chosen.size > 0 && (
        <Promote
          ids={[...chosen]}
          propose={(made) => (setPromoting(false), propose(made))}
          close={() => setPromoting(false)}
        />
      )}
      {proposal && (
        <Plan
          proposal={proposal}
          close={() => propose(undefined)}
          applied={() => setChosen(new Set())}
        />
      )}
    </>
  );
}

interface RecordsProps {
  rows: Table["rows"];
  chosen: Set<string>;
  setChosen: (ids: Set<string>) => void;
  open?: string;
  setOpen: (id: string) => void;
}

function Records({ rows, chosen, setChosen, open, setOpen }: RecordsProps) {
  const anchor = useRef(0);
  const set = (some: Table["rows"], on: boolean) => {
    const next = new Set(chosen);
    for (const { id } of some) on ? next.add(id) : next.delete(id);
    setChosen(next);
  };
  const tick = (n: number, range: boolean) => {
    const from = range ? anchor.current : n;
    set(rows.slice(Math.min(from, n), Math.max(from, n) + 1), !chosen.has(rows[n].id));
    anchor.current = n;
  };
  const press = (event: KeyboardEvent, n: number) => {
    const row = event.currentTarget as HTMLElement;
    const move = (to: number) => {
      if (!rows[to]) return;
      (row.parentElement!.children[to] as HTMLElement).focus();
      if (event.shiftKey) set([rows[n], rows[to]], true);
    };
    const keys: Record<string, () => void> = {
      ArrowDown: () => move(n + 1),
      ArrowUp: () => move(n - 1),
      Enter: () => setOpen(rows[n].id),
      " ": () => tick(n, event.shiftKey),
    };
    if (event.target !== row || !keys[event.key]) return;
    event.preventDefault();
    keys[event.key]();
  };
  const all = rows.every(({ id }) => chosen.has(id));
  return (
    <table class="mkw-table">
      <thead>
        <tr>
          <th>
            <input
              type="checkbox"
              aria-label="Select this page"
              checked={all}
              onChange={() => set(rows, !all)}
            />
          </th>
          {["Id", "Text", "Kind or speaker", "Scope", "Source", "When"].map((name) => (
            <th>{name}</th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map((row, n) => (
          <tr
            key={row.id}
            tabIndex={n ? -1 : 0}
            aria-current={row.id === open}
            onClick={() => setOpen(row.id)}
            onKeyDown={(event) => press(event, n)}
          >
            <td onClick={(event) => (event.stopPropagation(), tick(n, event.shiftKey))}>
              <input
                type="checkbox"
                tabIndex={-1}
                aria-label={`Select ${row.id}`}
                checked={chosen.has(row.id)}
              />
            </td>
            <td>
              {prefixOf(row.id) && <b title={row.id}>{prefixOf(row.id)}</b>}
              {row.id.slice(prefixOf(row.id).length)}
            </td>
            <td>
              {row.title && <b>{row.title}</b>}
              <Passage passage={row.passage} />
            </td>
            {[row.kind, row.scope, row.source, row.when].map((label) => (
              <td title={label}>{label}</td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}

function Bulk(props: {
  ids: string[];
  propose: (proposal: Proposal) => void;
  promote: () => void;
  clear: () => void;
  children?: ComponentChildren;
}) {
  const { ids, propose } = props;
  const [to, setTo] = useState("");
  const place = usePlace()!;
  const homes = new Set(ids.map((id) => spaceOf(id, place)));
  const obstacle =
    homes.size > 1
      ? `They are in ${[...homes].join(" and ")}. Select one space's at a time.`
      : !edits(place.roles[[...homes][0]]) && `You can only read ${[...homes][0]}.`;
  return (
    <form
      class="mkw-bar mkw-grow"
      aria-label="Selection"
      onSubmit={submitting(() => propose({ action: "rescope", ids, to }))}
    >
      <b>{count(ids.length, "record")} selected</b>
      {props.children}
      {obstacle ? (
        <span class="mkw-quiet">{obstacle}</span>
      ) : (
        <>
          <button type="button" onClick={props.promote}>
            Promote…
          </button>
          <button type="button" onClick={() => propose({ action: "retire", ids })}>
            Retire…
          </button>
          <button type="button" onClick={() => propose({ action: "forget", ids })}>
            Forget…
          </button>
          <input
            size={12}
            aria-label="Another scope"
            placeholder="Another scope"
            value={to}
            onInput={(event) => setTo(event.currentTarget.value)}
          />
          <button disabled={!to.trim()}>Move…</button>
        </>
      )}
      <button type="button" class="mkw-flat" onClick={props.clear}>
        Clear
      </button>
    </form>
  );
}
