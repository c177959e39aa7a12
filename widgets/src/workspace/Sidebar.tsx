/** Counts, search, what is due and what is new, beside whatever one is working on. */
import { useEffect, useRef } from "preact/hooks";
import type { CardData } from "../board/Board";
import { useTick } from "../shared/clock";
import type { Section } from "../shared/host";
import { arrowsAmong, Empty, NoticeBar, Pending, type Row, SearchBox } from "../shared/parts";
import { useMayEdit } from "../shared/place";
import { type Actions, useActions, useErased, useQuery, useStore } from "../shared/store";
import { Blank, Pane, StoreButton, useWorkspace, WhenOpen } from "./frame";
import { Proposals } from "./Proposals";
import { Rows, Tool } from "./Rows";
import { figure, Health, Indexing, isEmpty, NothingToRead, useStanding } from "./standing";

export interface Due {
  total: number;
  overdue: number;
  cards: CardData[];
}

const COUNTS: [type: string, section: Section][] = [
  ["turn", "Memories"],
  ["atom", "Memories"],
  ["page", "Wiki"],
  ["commitment", "Commitments"],
];

export function Sidebar() {
  const host = useWorkspace();
  return (
    <div class="mkw mkw-fill mkw-sidebar">
      <div class="mkw-top">
        <h2>Memory</h2>
        <StoreButton />
        <Tool
          icon="open"
          label="Open the Memory console"
          run={() => host.show(host.state.section)}
        />
      </div>
      <WhenOpen>
        <Pane kind="summary">
          <Contents />
        </Pane>
      </WhenOpen>
    </div>
  );
}

function Contents() {
  const host = useWorkspace();
  const store = useStore();
  const actions = useActions();
  const answer = useStanding();
  const { query } = host.state;
  const box = useRef<HTMLInputElement>(null);
  // What was typed may be the very thing that was forgotten.
  useErased(() => host.update({ query: "" }));
  useEffect(() => void (query && box.current?.focus()), [query]);
  const mayEdit = useMayEdit()();
  const standing = answer.data;
  return (
    <div class="mkw-column" onKeyDown={arrowsAmong("input[type=search], .mkw-row > .mkw-item")}>
      <SearchBox
        box={box}
        label="Search memory"
        value={query}
        onFocus={() => store.call("prepare").catch(() => {})}
        change={(query) => host.update({ query })}
      />
      <NoticeBar actions={actions} />
      <div class="mkw-body">
        {query.trim() ? (
          <Hits query={query} actions={actions} />
        ) : !standing ? (
          <Pending answer={answer} />
        ) : isEmpty(standing) && !mayEdit ? (
          <NothingToRead />
        ) : isEmpty(standing) ? (
          <Blank
            icon="store"
            title="Nothing is stored yet"
            text="Bring in what your agents remember."
          >
            <button class="mkw-primary" onClick={() => host.show("Import")}>
              Import…
            </button>
          </Blank>
        ) : (
          <>
            <div class="mkw-counts">
              {COUNTS.map(([type, section]) => (
                <button class="mkw-flat" onClick={() => host.show(section, type)}>
                  <b>{figure(standing.types[type])}</b> {type}
                  {standing.types[type] !== 1 && "s"}
                </button>
              ))}
            </div>
            <Health standing={standing} />
            {standing.index.waiting > 0 && <Indexing standing={standing} actions={actions} />}
            {mayEdit && <Proposals actions={actions} />}
            <DueList actions={actions} />
            <Recent actions={actions} />
          </>
        )}
      </div>
    </div>
  );
}

function Hits({ query, actions }: { query: string; actions: Actions }) {
  const answer = useQuery<{ rows: Row[]; weak: boolean }>("search", { query });
  if (!answer.data) return <Pending answer={answer} />;
  const { rows, weak } = answer.data;
  return (
    <section aria-label="Hits" aria-busy={answer.behind}>
      {weak && <p class="mkw-notice">Nothing looks like an answer. These come closest.</p>}
      {rows.length ? <Rows rows={rows} actions={actions} /> : <Empty>No match.</Empty>}
    </section>
  );
}

function Recent({ actions }: { actions: Actions }) {
  const answer = useQuery<Row[]>("recent", { count: useWorkspace().state.recent });
  return (
    <section aria-label="Recent">
      <h4>Recent</h4>
      {answer.data ? <Rows rows={answer.data} actions={actions} /> : <Pending answer={answer} />}
    </section>
  );
}

function DueList({ actions }: { actions: Actions }) {
  const host = useWorkspace();
  const answer = useQuery<Due>("due", { tick: useTick(60) });
  const mayEdit = useMayEdit()();
  const due = answer.data;
  const list = useRef<HTMLElement>(null);
  const done = ({ id, text }: CardData) => {
    // The row is about to go, and the keyboard's focus would go with it.
    list.current?.focus({ preventScroll: true });
    const undo = () => actions.act("close", { id, how: "reopen" });
    actions.act("close", { id, how: "done" }, { text: `Done: ${text}`, undo });
  };
  return (
    <section ref={list} aria-label="Due" tabIndex={-1}>
      <h4>Due {due && due.total > 0 && <span class="mkw-count">{figure(due.total)}</span>}</h4>
      {!due && <Pending answer={answer} />}
      {due?.total === 0 && <p class="mkw-quiet">Nothing is due in the next two working days.</p>}
      {due?.cards.map((card) => (
        <div key={card.id} class={`mkw-row mkw-due ${card.overdue ? "mkw-late" : ""}`}>
          <button
            class="mkw-tick"
            disabled={!mayEdit}
            title="Mark done"
            aria-label={`Mark done: ${card.text}`}
            onClick={() => done(card)}
          >
            ✓
          </button>
          <span class="mkw-passage">
            <span class="mkw-text">{card.text}</span>
            <span class="mkw-quiet">
              {card.overdue && <b>⚠ Overdue</b>} {card.when} · {card.owner}
            </span>
          </span>
          <span class="mkw-tools">
            <Tool icon="insert" label="Insert as a cell" run={() => host.insert(card.id)} />
          </span>
        </div>
      ))}
      {due && due.total > due.cards.length && (
        <button class="mkw-flat mkw-more" onClick={() => host.show("Commitments")}>
          {figure(due.total - due.cards.length)} more…
        </button>
      )}
    </section>
  );
}
