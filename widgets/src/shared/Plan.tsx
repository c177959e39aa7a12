/** The preview of a plan, with the button that applies it. */
import { useLayoutEffect, useState } from "preact/hooks";
import { useHost } from "./host";
import { Empty, Escaped, onEscape, useFocus } from "./parts";
import { useErased, useStore } from "./store";

export interface Proposal {
  /** "apply" is what a review has ticked, and "remedy" the usual remedy of every finding. */
  action: "retire" | "rescope" | "forget" | "apply" | "remedy" | "promote" | "revoke" | "delete";
  /** A review has none: its ticks are in the store. */
  ids?: string[];
  to?: string;
  why?: string;
  /** The one to delete. */
  space?: string;
}

const BUTTONS: Record<string, string> = {
  retire: "Retire them",
  rescope: "Move them",
  forget: "Erase for good",
  promote: "Promote them",
  revoke: "Revoke",
  delete: "Delete for good",
};
const FINAL = ["forget", "revoke", "delete"];

export interface Step {
  html?: string;
  code?: string | null;
  /** The batch that undoes what was just done. */
  batch?: string | null;
  error?: string;
}

interface Props {
  proposal: Proposal;
  close: () => void;
  applied?: () => void;
}

export function Plan(props: Props) {
  const { proposal, close } = props;
  const host = useHost();
  // The workspace has room for deciding a forget item by item.
  const ids = proposal.action === "forget" && host && proposal.ids;
  useLayoutEffect(() => {
    if (!ids) return;
    close();
    host.forget({ ids });
  }, [proposal]);
  return ids ? null : <Dialog {...props} />;
}

function Dialog({ proposal, close, applied }: Props) {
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
  const run = (method: string, code: unknown) => {
    setStep({});
    cancel.current?.focus();
    store.call<Step>(method, { code }).then((done) => (setStep(done), applied?.()), fail);
  };
  const final = FINAL.includes(proposal.action);
  const back = proposal.action === "promote" ? "revoked under Spaces" : "undone";
  return (
    <div class="mkw-dialog" role="dialog" aria-label="Plan" onKeyDown={onEscape(close)}>
      <div class="mkw-scroll">
        {step.html ? <Escaped html={step.html} /> : <Empty>{step.error ?? "Working…"}</Empty>}
      </div>
      <div class="mkw-bar">
        {step.code && (
          <button
            class={final ? "mkw-danger" : "mkw-primary"}
            onClick={() => run("confirm", step.code)}
          >
            {BUTTONS[proposal.action] ?? "Apply"}
          </button>
        )}
        <button ref={cancel} onClick={close}>
          {step.code ? "Cancel" : "Close"}
        </button>
        {step.batch && <button onClick={() => run("undo", step.batch)}>Undo</button>}
        {step.code && (
          <span class="mkw-quiet">
            Nothing has changed yet. {final ? "This cannot be undone." : `This can be ${back}.`}
          </span>
        )}
      </div>
    </div>
  );
}
