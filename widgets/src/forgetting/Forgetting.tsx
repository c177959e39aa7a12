/** A forget's plan: each record is erased, redacted or kept, and each match in a file ticked. */
import { useState } from "preact/hooks";
import {
  count,
  Empty,
  Escaped,
  NoticeBar,
  onEscape,
  Pager,
  type Paging,
  Passage,
  type PassageData,
  Pending,
  submitting,
  useFocus,
} from "../shared/parts";
import { useActions, useErased, useQuery } from "../shared/store";
import "./forgetting.css";

interface Entry {
  id: string;
  passage: PassageData;
  action?: string;
  ticked?: boolean;
}

interface PlanData {
  receipt?: string;
  code: string;
  summary: string;
  remarks: string[];
  /** How many turns are the subject's own, and would stay. */
  spoken: number;
  records: Entry[];
  copies: Entry[];
  files: Entry[];
  paging: Record<string, Paging>;
}

type Decide = (id: string, action: string, words?: string) => Promise<boolean>;

const CHOICES = { erase: "Erase", redact: "Redact", keep: "Keep" };
const TICKED = [
  ["copies", "Promoted copies", "Forget there too"],
  ["files", "In notebooks", "Clean"],
] as const;
const QUESTIONS: Record<string, string> = { keep: "Why is it kept?", redact: "The passage to cut" };

export function Forgetting() {
  const [pages, setPages] = useState<Record<string, number>>({});
  // A decision is no change to the store, so the plan is asked for again after each.
  const [decided, setDecided] = useState(0);
  // Until a decision is back, the code on show is not the plan's.
  const [waiting, setWaiting] = useState(0);
  const [reason, setReason] = useState("");
  const [erasing, setErasing] = useState(false);
  const answer = useQuery<PlanData>("show", { pages: { ...pages, decided } });
  const actions = useActions();
  const act = async (method: string, args: object) => {
    setWaiting((before) => before + 1);
    const worked = await actions.act(method, args);
    setWaiting((before) => before - 1);
    setDecided((before) => before + 1);
    return worked;
  };
  const decide: Decide = (id, action, words = "") => act("decide", { id, action, words });
  const plan = answer.data;
  if (!plan) return erasing ? <Empty>Erasing, and checking…</Empty> : <Pending answer={answer} />;
  if (plan.receipt) {
    return (
      <div class="mkw-receipt">
        <Escaped html={plan.receipt} />
      </div>
    );
  }
  const confirm = async () => {
    setErasing(true);
    await act("confirm", { code: plan.code, reason });
    setErasing(false);
  };
  const pager = (name: string) => (
    <Pager paging={plan.paging[name]} go={(page) => setPages({ ...pages, [name]: page })} />
  );

  return (
    <>
      <div class="mkw-head">
        <h3>
          Plan {plan.code}: {plan.summary}
        </h3>
      </div>
      <NoticeBar actions={actions} />
      {plan.spoken > 0 && (
        <p class="mkw-notice">
          <span>
            They are the speaker of {count(plan.spoken, "turn")}, which would stay under a
            pseudonym.
          </span>
          <button onClick={() => act("erase_spoken", {})}>Erase what they said</button>
        </p>
      )}
      {plan.records.length > 0 && (
        <section class="mkw-entries" aria-label="In the store">
          <h4>In the store</h4>
          {plan.records.map((entry) => (
            <RecordRow key={entry.id} entry={entry} decide={decide} />
          ))}
          {pager("records")}
        </section>
      )}
      {TICKED.map(
        ([name, title, verb]) =>
          plan[name].length > 0 && (
            <section class="mkw-entries" aria-label={title}>
              <h4>{title}</h4>
              {plan[name].map(({ id, ticked, passage }) => (
                <label key={id} class="mkw-entry">
                  <span class="mkw-quiet">{id}</span>
                  <Passage passage={passage} />
                  <span class="mkw-bar">
                    <input
                      type="checkbox"
                      checked={ticked}
                      onChange={() => decide(id, ticked ? "keep" : "erase")}
                    />
                    {verb}
                  </span>
                </label>
              ))}
              {pager(name)}
            </section>
          ),
      )}
      <div class="mkw-entries">
        {plan.remarks.map((remark) => (
          <div class="mkw-quiet">{remark}</div>
        ))}
      </div>
      <div class="mkw-foot mkw-bar">
        <input
          class="mkw-grow"
          aria-label="Reason"
          placeholder="A reason for the receipt, such as a request's number"
          value={reason}
          onInput={(event) => setReason(event.currentTarget.value)}
        />
        <button class="mkw-danger" disabled={waiting > 0 || answer.behind} onClick={confirm}>
          {erasing ? "Erasing…" : "Erase for good"}
        </button>
      </div>
    </>
  );
}

function RecordRow({ entry: { id, action, passage }, decide }: { entry: Entry; decide: Decide }) {
  const [asking, setAsking] = useState<string>();
  useErased(() => setAsking(undefined));
  const chosen = action === "relabel" ? "redact" : action;
  // A record in which nothing matches can be cut only where the curator says.
  const choose = async (choice: string) =>
    setAsking(choice === "keep" || !(await decide(id, choice)) ? choice : undefined);
  return (
    <div class="mkw-entry" role="group" aria-label={id}>
      <span class="mkw-quiet">{id}</span>
      <Passage passage={passage} />
      <span class="mkw-choices">
        {Object.entries(CHOICES).map(([choice, label]) => (
          <button aria-pressed={choice === chosen} onClick={() => choose(choice)}>
            {label}
          </button>
        ))}
      </span>
      {asking && QUESTIONS[asking] && (
        <Question
          key={asking}
          label={QUESTIONS[asking]}
          answer={async (words) => (await decide(id, asking, words)) && setAsking(undefined)}
          cancel={() => setAsking(undefined)}
        />
      )}
    </div>
  );
}

function Question(props: { label: string; answer: (words: string) => void; cancel: () => void }) {
  const box = useFocus<HTMLInputElement>();
  return (
    <form
      class="mkw-bar"
      onSubmit={submitting(() => props.answer(box.current!.value))}
      onKeyDown={onEscape(props.cancel)}
    >
      <input ref={box} class="mkw-grow" aria-label={props.label} placeholder={props.label} />
      <button class="mkw-primary">OK</button>
      <button type="button" onClick={props.cancel}>
        Cancel
      </button>
    </form>
  );
}
