/** Commitments in columns, overdue first. */
import { useRef, useState } from "preact/hooks";
import { useTick } from "../shared/clock";
import {
  arrowsAmong,
  NoticeBar,
  onEscape,
  Pager,
  type Paging,
  Pending,
  submitting,
  useFocus,
} from "../shared/parts";
import { useMayEdit } from "../shared/place";
import { type Actions, useActions, useErased, useQuery } from "../shared/store";
import { NO_TIMING, type Timing, TimingFields, TimingReading } from "./Timing";
import "./board.css";

export interface CardData {
  id: string;
  text: string;
  state: string;
  overdue: boolean;
  when: string;
  due: string | null;
  owner: string;
  project: string | null;
  link: string | null;
}

interface BoardData {
  today: string;
  columns: Record<string, { cards: CardData[]; paging: Paging }>;
}

const COLUMNS = {
  overdue: ["Overdue", "Nothing is overdue."],
  soon: ["Due soon", "Nothing in two working days."],
  later: ["Later", "Nothing else is open."],
  closed: ["Closed", "Nothing is closed yet."],
};

export function Board() {
  const [pages, setPages] = useState<Record<string, number>>({});
  // The passing of time alone makes a commitment overdue.
  const minutes = useTick(60);
  const answer = useQuery<BoardData>("board", { pages: { ...pages, minutes } });
  const actions = useActions();
  const mayEdit = useMayEdit()();
  const board = answer.data;

  return (
    <>
      {mayEdit && <NewCommitment actions={actions} />}
      <NoticeBar actions={actions} />
      {!board && <Pending answer={answer} />}
      {board && (
        <>
          <div class="mkw-board">
            {Object.entries(COLUMNS).map(([name, [title, nothing]]) => {
              const { cards, paging } = board.columns[name];
              return (
                <section
                  key={name}
                  aria-label={title}
                  tabIndex={-1}
                  onKeyDown={arrowsAmong(".mkw-tick")}
                >
                  <h4>
                    {title} <span class="mkw-count">{paging.total.toLocaleString("en")}</span>
                  </h4>
                  {cards.map((card) => (
                    <Card key={card.id} card={card} actions={actions} />
                  ))}
                  {cards.length === 0 && <p class="mkw-none">{nothing}</p>}
                  <Pager paging={paging} go={(page) => setPages({ ...pages, [name]: page })} />
                </section>
              );
            })}
          </div>
          <div class="mkw-foot mkw-bar mkw-quiet">Today is {board.today}</div>
        </>
      )}
    </>
  );
}

function NewCommitment({ actions }: { actions: Actions }) {
  const [what, setWhat] = useState("");
  const [owner, setOwner] = useState("");
  const [timing, setTiming] = useState(NO_TIMING);
  const first = useRef<HTMLInputElement>(null);
  const add = async () => {
    if (!(await actions.act("add", { what, owner, ...timing }))) return;
    setWhat("");
    setOwner("");
    setTiming(NO_TIMING);
    first.current?.focus();
  };
  return (
    <form class="mkw-head mkw-bar mkw-adding" onSubmit={submitting(add)}>
      <input
        ref={first}
        class="mkw-grow"
        aria-label="New commitment"
        placeholder="What needs doing?"
        value={what}
        onInput={(event) => setWhat(event.currentTarget.value)}
      />
      <TimingFields timing={timing} change={setTiming} />
      <input
        aria-label="Owner"
        placeholder="You, agent, or a name"
        value={owner}
        onInput={(event) => setOwner(event.currentTarget.value)}
      />
      <button class="mkw-primary">Add</button>
      <TimingReading timing={timing} />
    </form>
  );
}

function Card({ card, actions }: { card: CardData; actions: Actions }) {
  const [moving, setMoving] = useState(false);
  useErased(() => setMoving(false));
  const mayEdit = useMayEdit()();
  const { id, state, overdue } = card;
  const article = useRef<HTMLElement>(null);
  // The card is about to leave its column, and the keyboard's focus would go with it.
  const keepFocus = () => article.current?.parentElement?.focus({ preventScroll: true });
  const close = (how: string, said: string, back: string) => {
    keepFocus();
    const undo = () => actions.act("close", { id, how: back });
    actions.act("close", { id, how }, { text: `${said}: ${card.text}`, undo });
  };
  const toggle = () =>
    state === "open"
      ? close("done", "Done", "reopen")
      : close("reopen", "Reopened", state === "done" ? "done" : "cancel");
  const move = async (timing: Timing) => {
    if (!(await actions.act("reschedule", { id, ...timing }))) return;
    keepFocus();
    setMoving(false);
  };
  return (
    <article ref={article} class={`mkw-card mkw-${overdue ? "overdue" : state}`}>
      <button
        class="mkw-tick"
        aria-label={`${state === "open" ? "Mark done" : "Reopen"}: ${card.text}`}
        disabled={!mayEdit}
        onClick={toggle}
      >
        {state === "cancelled" ? "✕" : "✓"}
      </button>
      <div>
        <div class="mkw-text" title={card.text}>
          {card.text}
        </div>
        <div class="mkw-when" title={card.due ?? undefined}>
          {overdue && <b>⚠ Overdue</b>} {card.when}
        </div>
        <div class="mkw-quiet">
          {[card.owner, card.project, id].filter(Boolean).join(" · ")}
          {card.link && (
            <>
              {" "}
              · <Tracker link={card.link} />
            </>
          )}
        </div>
        {moving && <Reschedule move={move} cancel={() => setMoving(false)} />}
        {mayEdit && state === "open" && !moving && (
          <div class="mkw-links">
            <button onClick={() => setMoving(true)}>Reschedule</button>
            <button onClick={() => close("cancel", "Cancelled", "reopen")}>Cancel</button>
          </div>
        )}
      </div>
    </article>
  );
}

function Tracker({ link }: { link: string }) {
  if (!/^https?:\/\//i.test(link)) return <>{link}</>;
  return (
    <a href={link} title={link} target="_blank" rel="noopener noreferrer">
      tracker ↗
    </a>
  );
}

function Reschedule({ move, cancel }: { move: (timing: Timing) => void; cancel: () => void }) {
  const [timing, setTiming] = useState(NO_TIMING);
  const box = useFocus<HTMLInputElement>();
  return (
    <form
      class="mkw-bar mkw-moving"
      onSubmit={submitting(() => move(timing))}
      onKeyDown={onEscape(cancel)}
    >
      <TimingFields timing={timing} change={setTiming} box={box} />
      <TimingReading timing={timing} />
      <button class="mkw-primary">{timing.when.trim() ? "Save" : "No date"}</button>
      <button type="button" onClick={cancel}>
        Keep
      </button>
    </form>
  );
}
