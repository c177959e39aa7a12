/** Forgetting a person or a phrase, checking that they are gone, and the receipts so far. */
import { useState } from "preact/hooks";
import { Escaped, NoticeBar, Pager, type Paging, Pending } from "../shared/parts";
import { useMayEdit } from "../shared/place";
import { type Actions, useActions, useErased, useQuery, useStore } from "../shared/store";
import { Blank, useWorkspace } from "./frame";
import { Saving } from "./Saving";

interface Listing {
  rows: {
    code: string;
    when: string;
    what: string;
    reason: string;
    complete: boolean;
    html: string;
  }[];
  paging: Paging;
}

export function Receipts() {
  const actions = useActions();
  const [page, setPage] = useState(0);
  const answer = useQuery<Listing>("listing", { page });
  const listing = answer.data;
  return (
    <>
      <NoticeBar actions={actions} />
      <div class="mkw-body mkw-stacked">
        <Subject actions={actions} />
        {!listing ? (
          <Pending answer={answer} />
        ) : listing.rows.length === 0 ? (
          <Blank
            icon="Receipts"
            title="Nothing has been forgotten yet"
            text="Each forget leaves a receipt that names nobody, and says whether any copy remains."
          />
        ) : (
          <section class="mkw-tile" aria-label="Receipts">
            <h4>Receipts</h4>
            {listing.rows.map(({ code, when, what, reason, complete, html }) => (
              <details key={code}>
                <summary class="mkw-line">
                  <span class={complete ? "mkw-badge mkw-good" : "mkw-badge"}>
                    {complete ? "✓ complete" : "incomplete"}
                  </span>
                  <span class="mkw-grow">{[what, reason].filter(Boolean).join(" · ")}</span>
                  <span class="mkw-quiet">
                    {when} · {code}
                  </span>
                </summary>
                <Escaped html={html} />
                <Saving
                  label="Save the receipt"
                  name={`receipt-${code}.json`}
                  save={(path) => actions.act("save", { code, path })}
                />
              </details>
            ))}
            <Pager paging={listing.paging} go={setPage} />
          </section>
        )}
      </div>
    </>
  );
}

function Subject({ actions }: { actions: Actions }) {
  const host = useWorkspace();
  const store = useStore();
  const mayEdit = useMayEdit()();
  const [typed, setTyped] = useState("");
  const [block, setBlock] = useState(true);
  const [check, setCheck] = useState<{ busy?: boolean; html?: string }>({});
  useErased(() => (setTyped(""), setCheck({})));
  const phrases = typed.split("\n").filter((line) => line.trim());
  const verify = () => {
    setCheck({ busy: true });
    store.call<string>("verify", { phrases }).then(
      (html) => setCheck({ html }),
      (error: Error) => (setCheck({}), actions.say({ text: error.message, failed: true })),
    );
  };
  return (
    <section class="mkw-tile" aria-label="Forget or verify">
      <h4>{mayEdit ? "Forget" : "Check for"} a person or a phrase</h4>
      <textarea
        rows={3}
        aria-label="Phrases"
        placeholder="Each name, address and number on a line of its own"
        autocomplete="off"
        spellcheck={false}
        value={typed}
        onInput={(event) => (setTyped(event.currentTarget.value), setCheck({}))}
      />
      <div class="mkw-bar">
        {mayEdit && (
          <button
            class="mkw-primary"
            disabled={!phrases.length}
            onClick={() => host.forget({ phrase: phrases, block })}
          >
            Preview the forget…
          </button>
        )}
        <button disabled={!phrases.length || check.busy} onClick={verify}>
          {check.busy ? "Searching…" : "Verify that it is gone"}
        </button>
        {mayEdit && (
          <label>
            <input type="checkbox" checked={block} onChange={() => setBlock(!block)} /> Keep it out
            of later writes
          </label>
        )}
        <span class="mkw-quiet">
          What you type here is not saved.{mayEdit && " Neither button erases."}
        </span>
      </div>
      {check.html && <Escaped html={check.html} />}
    </section>
  );
}
