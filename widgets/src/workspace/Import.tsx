/** Bringing memory in from a path or from its usual places, and taking it out again. */
import { useEffect, useState } from "preact/hooks";
import { useStake } from "../shared/host";
import { Escaped, NoticeBar, submitting } from "../shared/parts";
import type { Step } from "../shared/Plan";
import { useActions, useErased, useQuery, useStore } from "../shared/store";
import { Batches } from "./Batches";
import { Pane } from "./frame";
import { Saving } from "./Saving";

interface Place {
  path: string;
  format: string;
  contents: string;
}

const UNSET = { path: "", format: "", scope: "", column: "" };

export function Import() {
  const store = useStore();
  const actions = useActions();
  const [form, setForm] = useState(UNSET);
  const [step, setStep] = useState<Step & { busy?: string }>({});
  useStake(
    step.busy === "Importing…",
    "An import is running. It goes on, but you will not see its report.",
  );
  const formats = useQuery<string[]>("formats").data ?? [];
  useErased(() => (setStep({}), setForm(UNSET)));
  const run = (dry: boolean, given = form) => {
    setForm(given);
    setStep({ busy: dry ? "Reading…" : "Importing…" });
    store
      .call<Step>("run", { ...given, dry })
      .then(setStep, (error: Error) => setStep({ error: error.message }));
  };
  const field = (name: keyof typeof UNSET) => ({
    value: form[name],
    onInput: (event: Event) =>
      setForm({ ...form, [name]: (event.currentTarget as HTMLInputElement).value }),
  });
  const idle = !step.busy && !!form.path.trim();
  return (
    <>
      <NoticeBar actions={actions} />
      <div class="mkw-body mkw-stacked">
        <form class="mkw-tile" aria-label="Import" onSubmit={submitting(() => idle && run(true))}>
          <h4>Import</h4>
          <div class="mkw-bar">
            <input
              class="mkw-grow"
              aria-label="Path"
              placeholder="A file, folder or archive, such as exports/chats.zip or ~/.claude/projects"
              {...field("path")}
            />
            <button disabled={!idle}>Preview</button>
            <button type="button" class="mkw-primary" disabled={!idle} onClick={() => run(false)}>
              Import
            </button>
          </div>
          <div class="mkw-bar">
            <select aria-label="Format" {...field("format")}>
              <option value="">Any format</option>
              {formats.map((name) => (
                <option>{name}</option>
              ))}
            </select>
            <input aria-label="Scope" placeholder="Scope: the source's" {...field("scope")} />
            <input
              aria-label="Text column"
              placeholder="A table's text column"
              {...field("column")}
            />
            <span class="mkw-quiet">The source is only read. An import can be undone.</span>
          </div>
          <div role="status">
            {step.busy && (
              <div class="mkw-bar">
                <progress /> {step.busy}
              </div>
            )}
            {step.error && <p class="mkw-notice mkw-failed">{step.error}</p>}
            {step.html && <Escaped html={step.html} />}
          </div>
        </form>
        <section class="mkw-tile" aria-label="Found on this machine">
          <h4>Found on this machine</h4>
          {/* Counting them takes seconds, so it has a panel of its own. */}
          <Pane kind="import">
            <Places choose={(path) => step.busy || run(true, { ...UNSET, path })} />
          </Pane>
        </section>
        <Batches imports actions={actions} undone={() => setStep({})} />
        <section class="mkw-tile" aria-label="Export">
          <h4>Export</h4>
          <div class="mkw-bar">
            <span class="mkw-quiet mkw-grow">
              A .jsonl file keeps everything. Also .csv, .graphml, or a folder for Markdown.
            </span>
            <Saving
              label="Export"
              name="memory.jsonl"
              save={(path) => actions.act("export", { path })}
            />
          </div>
        </section>
      </div>
    </>
  );
}

function Places({ choose }: { choose: (path: string) => void }) {
  const store = useStore();
  const [found, setFound] = useState<Place[] | string>("Looking…");
  useEffect(() => {
    store.call<Place[]>("places").then(setFound, (error: Error) => setFound(error.message));
  }, []);
  if (typeof found === "string" || !found.length)
    return (
      <span class="mkw-quiet">
        {found.length ? found : "No agent keeps memory in its usual place."}
      </span>
    );
  return found.map(({ path, format, contents }) => (
    <div class="mkw-line">
      <span class="mkw-passage">
        <span class="mkw-text">{path}</span>
        <span class="mkw-quiet">
          {format} · {contents}
        </span>
      </span>
      <button onClick={() => choose(path)}>Preview</button>
    </div>
  ));
}
