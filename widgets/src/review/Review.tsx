/**
 * An audit's findings, or reflection's proposals, one at a time. A tick means that the finding's
 * remedy is applied.
 */
import { useEffect, useRef, useState } from "preact/hooks";
import { count, Empty, NoticeBar, Pager, Passage, Pending } from "../shared/parts";
import { useMayEdit } from "../shared/place";
import { Plan, type Proposal } from "../shared/Plan";
import { useActions } from "../shared/store";
import { PROPOSAL_HINTS, Proposed } from "./Proposed";
import { Rewrite } from "./Rewrite";
import { type Group, type Member, type Session, type Standing, useSession } from "./session";
import "./review.css";

type Dialog = Proposal | { rewrite: string };

const HINTS = [
  ["↑↓", "record"],
  ["Space", "tick"],
  ["O", "keep only this"],
  ["E", "rewrite"],
  ["←→", "finding"],
  ["U", "undecide"],
  ["P", "preview"],
];

/** `run` changes when another audit or reflection has been made. */
export function Review({ run }: { run?: number }) {
  const session = useSession();
  useEffect(() => session.refresh(), [run]);
  const actions = useActions();
  const [dialog, setDialog] = useState<Dialog>();
  const frame = useRef<HTMLDivElement>(null);
  const { standing, error } = session;
  const focus = () => frame.current?.focus({ preventScroll: true });
  const close = () => {
    setDialog(undefined);
    session.refresh();
  };
  // A dialog waits its turn, so that it sees every decision made before it.
  const open = (choose: () => Dialog | undefined) => session.step(() => setDialog(choose()));
  const onlyForgets = () => session.standing?.forgetting && !session.standing.ticked;
  useEffect(() => (dialog ? focus : undefined), [dialog]);

  const mayEdit = useMayEdit()();
  const proposals = !!standing?.proposals;
  const ticking = {
    arrowdown: () => session.move(1),
    arrowup: () => session.move(-1),
    " ": session.toggle,
    a: () => session.decide("all"),
    n: () => session.decide("none"),
    o: session.keepOnly,
    p: () => open(() => ({ action: onlyForgets() ? "forget" : "apply" })),
  };
  const paging: Record<string, () => void> = {
    arrowright: () => session.go(({ place }) => place + 1),
    arrowleft: () => session.go(({ place }) => place - 1),
  };
  const keys: Record<string, () => void> = {
    ...paging,
    enter: () => session.decide("shown", true),
    k: () => session.decide("none", true),
    u: () => session.decide("undecided"),
    e: () => open(() => session.member && { rewrite: session.member.id }),
    ...(proposals ? {} : ticking),
  };
  const press = (event: KeyboardEvent) => {
    const handler = (mayEdit ? keys : paging)[event.key.toLowerCase()];
    const modified = event.ctrlKey || event.metaKey || event.altKey || event.shiftKey;
    // A button or a menu that has the focus keeps its own keys.
    if (!handler || modified || event.target !== frame.current) return;
    event.preventDefault();
    handler();
  };
  // After a click, the keys go on working.
  const clicked = (event: MouseEvent) => {
    if (event.detail && !(event.target as Element).closest("select, .mkw-dialog")) focus();
  };

  return (
    <>
      <div
        ref={frame}
        class={mayEdit ? "mkw-review" : "mkw-review mkw-reading"}
        role="application"
        aria-label="Review"
        tabIndex={0}
        inert={!!dialog}
        onKeyDown={press}
        onClick={clicked}
      >
        {standing && <Head standing={standing} session={session} open={open} done={focus} />}
        <NoticeBar actions={actions} />
        {(error || !standing) && <Pending answer={{ error, behind: false }} />}
        {standing && !standing.group && <Empty>Nothing is left to review.</Empty>}
        {standing?.group && !proposals && <Finding group={standing.group} session={session} />}
        {standing?.group && proposals && (
          <Proposed group={standing.group} session={session} rewrite={keys.e} />
        )}
        <div class="mkw-foot mkw-bar mkw-quiet mkw-hints">
          {(proposals ? PROPOSAL_HINTS : HINTS).map(([key, does]) => (
            <span>
              <kbd>{key}</kbd> {does}
            </span>
          ))}
        </div>
      </div>
      {dialog && "action" in dialog && <Plan proposal={dialog} close={close} />}
      {dialog && "rewrite" in dialog && (
        <Rewrite id={dialog.rewrite} {...{ actions, close, proposals }} />
      )}
    </>
  );
}

interface HeadProps {
  standing: Standing;
  session: Session;
  open: (choose: () => Dialog) => void;
  done: () => void;
}

function Head({ standing, session, open, done }: HeadProps) {
  const { place, total, decided, ticked, forgetting, rules } = standing;
  const mayEdit = useMayEdit()();
  const noun = standing.proposals ? "proposal" : "finding";
  const current = rules.findLast((rule) => rule.place <= place);
  return (
    <div class="mkw-head mkw-bar">
      {current && (
        <select
          aria-label="Rule"
          value={current.place}
          onChange={(event) => {
            const chosen = Number(event.currentTarget.value);
            session.go(() => chosen);
            done();
          }}
        >
          {rules.map((rule) => (
            <option value={rule.place}>
              {rule.name} ({rule.size.toLocaleString("en")})
            </option>
          ))}
        </select>
      )}
      <button
        class="mkw-flat"
        aria-label={`Previous ${noun}`}
        onClick={() => session.go((s) => s.place - 1)}
      >
        ‹
      </button>
      <span class="mkw-place">
        {Math.min(place + 1, total).toLocaleString("en")} of {total.toLocaleString("en")}
      </span>
      <button
        class="mkw-flat"
        aria-label={`Next ${noun}`}
        onClick={() => session.go((s) => s.place + 1)}
      >
        ›
      </button>
      <progress value={decided} max={total || 1} aria-label="Decided" />
      <span class="mkw-quiet mkw-grow">
        {total && decided === total ? "All" : decided.toLocaleString("en")} decided
      </span>
      {mayEdit && forgetting > 0 && (
        <button onClick={() => open(() => ({ action: "forget" }))}>
          Preview forgetting {forgetting.toLocaleString("en")}
        </button>
      )}
      {mayEdit && !standing.proposals && (
        <button disabled={!ticked} onClick={() => open(() => ({ action: "apply" }))}>
          Preview {count(ticked, "change")}
        </button>
      )}
    </div>
  );
}

function Finding({ group, session }: { group: Group; session: Session }) {
  const { member } = session;
  return (
    <>
      <div class="mkw-evidence" aria-live="polite">
        <h3>
          <span class={`mkw-badge mkw-${group.severity}`}>{group.severity}</span>
          {group.evidence}
        </h3>
        <div class="mkw-quiet">{[group.origin, group.advice].filter(Boolean).join(" · ")}</div>
      </div>
      {member?.beside && <SideBySide member={member} beside={member.beside} />}
      <ul class="mkw-members">
        {group.rows.map((row, n) => (
          <li key={row.id} aria-current={n === session.row} onClick={() => session.point(n)}>
            <input
              type="checkbox"
              tabIndex={-1}
              aria-label={`Tick ${row.id}`}
              checked={row.ticked}
              onClick={(event) => {
                event.preventDefault();
                session.point(n);
                session.toggle();
              }}
            />
            <span class="mkw-quiet">{row.id}</span>
            <Passage passage={row.passage} />
            {!row.ticked && <span class="mkw-kept">kept</span>}
          </li>
        ))}
      </ul>
      <div class="mkw-bar mkw-verdict">
        <button class="mkw-primary" onClick={() => session.decide("shown", true)}>
          {group.outcome} <kbd>Enter</kbd>
        </button>
        <button onClick={() => session.decide("none", true)}>
          Dismiss <kbd>K</kbd>
        </button>
        <button class="mkw-flat" onClick={() => session.decide("all")}>
          Select all <kbd>A</kbd>
        </button>
        <button class="mkw-flat" onClick={() => session.decide("none")}>
          None <kbd>N</kbd>
        </button>
        <span class="mkw-quiet mkw-grow mkw-state">
          {group.decided ? "✓ Decided" : "Not decided"}
        </span>
        <Pager paging={group.paging} go={session.turn} />
      </div>
    </>
  );
}

function SideBySide({ member, beside }: { member: Member; beside: NonNullable<Member["beside"]> }) {
  return (
    <div class="mkw-sides" role="group" aria-label="Differences">
      {[member, beside].map(({ id, passage }) => (
        <div>
          <h4>{id}</h4>
          <Passage passage={{ ...passage, detail: "" }} />
        </div>
      ))}
    </div>
  );
}
