/** One record: its text, provenance, neighbouring turns and history, and what can be done to it. */
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { useHost } from "./host";
import {
  count,
  Escaped,
  onEscape,
  Passage,
  Pending,
  type Row,
  submitting,
  useFocus,
} from "./parts";
import { isLocalId, prefixOf, useMayEdit } from "./place";
import type { Proposal } from "./Plan";
import { type Actions, useErased, useQuery } from "./store";

interface RecordData extends Row {
  title: string | null;
  text: string;
  cut: number;
  html: string | null;
  live: boolean;
  votes: number;
  facts: [string, string][];
  beside: Row[];
  history: (Row & { when: string; by: string })[];
}

interface Props {
  id: string;
  actions: Actions;
  propose: (proposal: Proposal) => void;
  /** The row above it already shows this much of the text. */
  shown?: string;
  children?: ComponentChildren;
}

export function Detail({ id, actions, propose, shown, children }: Props) {
  const answer = useQuery<RecordData>("record", { id });
  const host = useHost();
  const [correcting, setCorrecting] = useState(false);
  const [cited, setCited] = useState<{ by: string; id: string }>();
  const mayEdit = useMayEdit()(id);
  useErased(() => setCorrecting(false));
  const record = answer.data;
  if (!record || answer.behind)
    return <Pending answer={answer.behind ? { behind: true } : answer} />;
  const { act } = actions;
  const retire = () =>
    act("retire", { id }, { text: `Retired ${id}.`, undo: () => act("restore", { id }) });
  const correct = async (text: string) =>
    (await act("correct", { id, text })) && setCorrecting(false);
  // A page's links are to records of its own space.
  const follow = (target: string) =>
    isLocalId(target) && setCited({ by: id, id: prefixOf(id) + target });
  return (
    <div class="mkw-detail">
      {record.title && <h3>{record.title}</h3>}
      {correcting ? (
        <Correction text={record.text} save={correct} cancel={() => setCorrecting(false)} />
      ) : record.html ? (
        <Escaped html={record.html} follow={follow} />
      ) : (
        record.text !== shown && <Whole record={record} bare={shown !== undefined} />
      )}
      <div class="mkw-bar">
        {mayEdit && (
          <>
            <button onClick={() => act("vote", { id, direction: "up" })}>▲ Helped</button>
            <button onClick={() => act("vote", { id, direction: "down" })}>▼ Misled</button>
            {record.type === "atom" && record.live && !record.cut && (
              <button onClick={() => setCorrecting(true)}>Correct</button>
            )}
            {record.live ? (
              <button onClick={retire}>Retire</button>
            ) : (
              <button onClick={() => act("restore", { id })}>Restore</button>
            )}
            <button onClick={() => propose({ action: "forget", ids: [id] })}>Forget…</button>
          </>
        )}
        {host && <button onClick={() => host.insert(id)}>Insert as a cell</button>}
        {!mayEdit && <span class="mkw-quiet">You can only read its space.</span>}
      </div>
      {cited?.by === id && (
        <section class="mkw-step" aria-label={`Record ${cited.id}`}>
          <div class="mkw-bar">
            <b class="mkw-grow">{cited.id}</b>
            <button class="mkw-flat" aria-label="Close" onClick={() => setCited(undefined)}>
              ✕
            </button>
          </div>
          <Detail key={cited.id} id={cited.id} actions={actions} propose={propose} />
        </section>
      )}
      <div class="mkw-blocks">
        {children}
        <section>
          <h4>Provenance</h4>
          <dl>
            {[...record.facts, ...votes(record.votes)].map(([name, value]) => (
              <>
                <dt>{name}</dt>
                <dd>{value}</dd>
              </>
            ))}
          </dl>
        </section>
      </div>
      {record.beside.length > 0 && (
        <section>
          <h4>In its conversation</h4>
          {record.beside.map((turn) => (
            <div class="mkw-step" aria-current={turn.id === id}>
              <Passage passage={turn.passage} />
            </div>
          ))}
        </section>
      )}
      {record.history.length > 0 && (
        <section>
          <h4>History</h4>
          {record.history.map((old, n) => (
            <div class="mkw-step" aria-current={n === 0}>
              <Passage
                passage={{ ...old.passage, detail: `${old.id} · ${old.when} by ${old.by}` }}
              />
            </div>
          ))}
        </section>
      )}
    </div>
  );
}

const votes = (net: number) => (net ? [["votes", net > 0 ? `+${net}` : `${net}`]] : []);

function Whole({ record, bare }: { record: RecordData; bare: boolean }) {
  const text = record.cut
    ? `${record.text}… (${count(record.cut, "more character")})`
    : record.text;
  const passage = bare ? { badges: [], detail: "" } : record.passage;
  return (
    <div class="mkw-scroll">
      <Passage passage={{ ...passage, pieces: [text] }} />
    </div>
  );
}

function Correction(props: { text: string; save: (text: string) => void; cancel: () => void }) {
  const box = useFocus<HTMLTextAreaElement>();
  return (
    <form
      onSubmit={submitting(() => props.save(box.current!.value))}
      onKeyDown={onEscape(props.cancel)}
    >
      <textarea ref={box} aria-label="Corrected text" rows={3} defaultValue={props.text} />
      <div class="mkw-bar">
        <button class="mkw-primary">Save correction</button>
        <button type="button" onClick={props.cancel}>
          Cancel
        </button>
        <span class="mkw-quiet">The old text stays in its history.</span>
      </div>
    </form>
  );
}
