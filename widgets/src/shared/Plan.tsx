/** The preview of a plan, with the button that applies it. */
import { useLayoutEffect, useState } from "preact/hooks";
import { Empty, Escaped, onEscape, useFocus } from "./parts";
import { useErased, useStore } from "./store";

export interface Proposal {
  /** "apply" is a review's mixture of remedies, all of which can be undone. */
  action: "retire" | "forget" | "apply";
  /** A review has none: its ticks are in the store. */
  ids?: string[];
}

const BUTTONS = { retire: "Retire them", forget: "Erase for good", apply: "Apply" };

interface Step {
  html?: string;
  code?: string | null;
  error?: string;
}

export function Plan({ proposal, close }: { proposal: Proposal; close: () => void }) {
  const store = useStore();
  const [step, setStep] = useState<Step>({});
  const cancel = useFocus<HTMLButtonElement>();
  const fail = (error: Error) => setStep({ error: error.message });
  useLayoutEffect(() => {
    // An earlier proposal's code must never stand behind this one's button.
    let current = true;
    setStep({});
    store.call<Step>("plan", proposal).then((plan) => current && setStep(plan), fail);
    return () => void (current = false);
  }, [proposal]);
  useErased(() => step.code && close());
  const confirm = () => {
    setStep({});
    cancel.current?.focus();
    store.call<string>("confirm", { code: step.code }).then((html) => setStep({ html }), fail);
  };
  const forgets = proposal.action === "forget";
  return (
    <div class="mkw-dialog" role="dialog" aria-label="Plan" onKeyDown={onEscape(close)}>
      <div class="mkw-scroll">
        {step.html ? <Escaped html={step.html} /> : <Empty>{step.error ?? "Working…"}</Empty>}
      </div>
      <div class="mkw-bar">
        {step.code && (
          <button class={forgets ? "mkw-danger" : "mkw-primary"} onClick={confirm}>
            {BUTTONS[proposal.action]}
          </button>
        )}
        <button ref={cancel} onClick={close}>
          {step.code ? "Cancel" : "Close"}
        </button>
        {step.code && (
          <span class="mkw-quiet">
            Nothing has changed yet. {forgets ? "This cannot be undone." : "This can be undone."}
          </span>
        )}
      </div>
    </div>
  );
}
