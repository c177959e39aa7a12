/** What a review opens over itself: the plan for its ticks, and the editor for one atom. */
import { useEffect, useState } from "preact/hooks";
import { Empty, Escaped, onEscape, useFocus } from "../shared/parts";
import { type Actions, useErased, useStore } from "../shared/store";

interface Step {
  html?: string;
  code?: string | null;
  error?: string;
}

export function ReviewedPlan({ forget, close }: { forget: boolean; close: () => void }) {
  const store = useStore();
  const [step, setStep] = useState<Step>({});
  const cancel = useFocus<HTMLButtonElement>();
  const fail = (error: Error) => setStep({ error: error.message });
  useEffect(() => void store.call<Step>("plan", { forget }).then(setStep, fail), []);
  useErased(() => step.code !== undefined && close());
  const confirm = () => {
    setStep({});
    cancel.current?.focus();
    store.call<string>("confirm", { code: step.code }).then((html) => setStep({ html }), fail);
  };
  return (
    <div class="mkw-dialog" role="dialog" aria-label="Plan" onKeyDown={onEscape(close)}>
      <div class="mkw-scroll">
        {step.html ? <Escaped html={step.html} /> : <Empty>{step.error ?? "Working…"}</Empty>}
      </div>
      <div class="mkw-bar">
        {step.code && (
          <button class={forget ? "mkw-danger" : "mkw-primary"} onClick={confirm}>
            {forget ? "Erase for good" : "Apply"}
          </button>
        )}
        <button ref={cancel} onClick={close}>
          {step.code ? "Cancel" : "Close"}
        </button>
        {step.code && <span class="mkw-quiet">This can{forget && "not"} be undone.</span>}
      </div>
    </div>
  );
}

export function Rewrite(props: { id: string; actions: Actions; close: () => void }) {
  const { id, actions, close } = props;
  const store = useStore();
  const [text, setText] = useState("");
  const field = useFocus<HTMLTextAreaElement>();
  useEffect(() => void store.call<string>("wording", { id }).then(setText, close), []);
  useErased(close);
  const save = () => actions.act("rewrite", { id, text }).then(close);
  return (
    <div class="mkw-dialog" role="dialog" aria-label="Rewrite" onKeyDown={onEscape(close)}>
      <h3>Rewrite {id}</h3>
      <textarea
        ref={field}
        rows={4}
        aria-label="Text"
        value={text}
        onInput={(event) => setText(event.currentTarget.value)}
      />
      <div class="mkw-bar">
        <button class="mkw-primary" onClick={save}>
          Save
        </button>
        <button onClick={close}>Cancel</button>
        <span class="mkw-quiet">The old wording stays in its history.</span>
      </div>
    </div>
  );
}
