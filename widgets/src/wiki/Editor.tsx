/** Markdown beside its preview. A save that meets another's edit is shown as a conflict. */
import { useEffect, useRef, useState } from "preact/hooks";
import { Escaped, Pending, submitting, useFocus } from "../shared/parts";
import { type Actions, type Answer, Refusal, useQuery, useStore } from "../shared/store";
import { type Draft, useDraft } from "./draft";

interface Props {
  /** Without one, the page is new. */
  id?: string;
  name?: string;
  scope?: string;
  actions: Actions;
  changed: (unsaved: boolean) => void;
  close: (saved?: string) => void;
}

export function Editor(props: Props) {
  const { id, name } = props;
  const stored = useQuery<Draft>("source", id ? { id } : null);
  const first = useRef<Draft | undefined>(
    id ? undefined : { title: name ?? "", aliases: "", text: "", revision: 0 },
  );
  first.current ??= stored.data;
  if (!first.current) return <Pending answer={stored} />;
  return <Form {...props} first={first.current} stored={stored} />;
}

function Form({
  id,
  scope,
  actions,
  changed,
  close,
  first,
  stored,
}: Props & { first: Draft; stored: Answer<Draft> }) {
  const store = useStore();
  const { draft, setDraft, edited, held } = useDraft(first, id);
  const latest = stored.data?.revision;
  const box = useFocus<HTMLTextAreaElement & HTMLInputElement>();
  const where = { scope: scope ?? null };
  const template = useQuery<string>("template", id || !draft.title ? null : { name: draft.title });
  const [typed, setTyped] = useState(Boolean(id));
  const text = typed ? draft.text : (template.data ?? "");
  const preview = useQuery<string>("preview", { text, ...where });
  const conflict = latest !== undefined && latest > draft.revision;
  const theirs = useQuery<string>(
    "diff",
    conflict ? { id, old: draft.revision, new: latest } : null,
  );
  useEffect(() => changed(edited), [edited]);

  const save = async (revision: number) => {
    if (held) return;
    const { title, aliases } = draft;
    try {
      const saved = await store.call<{ id: string; note: string }>(
        id ? "save" : "create",
        id ? { id, revision, text, title, aliases } : { name: title, text, aliases, ...where },
      );
      actions.say({ text: saved.note });
      close(saved.id);
    } catch (error) {
      // A conflict is shown in the form, as soon as the other edit is known.
      const stale = error instanceof Refusal && error.kind === "Stale";
      actions.say({
        text: stale ? "Not saved: the page has changed." : (error as Error).message,
        failed: true,
      });
    }
  };
  const field = (name: "title" | "aliases", label: string) => ({
    "aria-label": label,
    placeholder: label,
    value: draft[name],
    readOnly: held,
    onInput: (event: Event) =>
      setDraft({ ...draft, [name]: (event.target as HTMLInputElement).value }),
  });
  const saveOnControlEnter = (event: KeyboardEvent) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) save(draft.revision);
  };

  return (
    <form
      class="mkw-editor"
      onSubmit={submitting(() => save(draft.revision))}
      onKeyDown={saveOnControlEnter}
    >
      {stored.error && (
        <p role="alert" class="mkw-notice mkw-failed">
          This page cannot be saved now. {stored.error}
        </p>
      )}
      <div class="mkw-bar">
        <input
          ref={id ? undefined : box}
          class="mkw-grow"
          {...field("title", id ? "Title" : "Name, such as people/Ines")}
        />
        <input class="mkw-grow" {...field("aliases", "Aliases, with commas between")} />
      </div>
      <div class="mkw-sides">
        <textarea
          ref={id ? box : undefined}
          aria-label="Markdown"
          value={text}
          readOnly={held}
          dir="auto"
          onInput={(event) => {
            setTyped(true);
            setDraft({ ...draft, text: event.currentTarget.value });
          }}
        />
        <div class="mkw-pane" role="region" aria-label={conflict ? "Conflict" : "Preview"}>
          {conflict && (
            <p role="alert" class="mkw-notice mkw-failed">
              Conflict: someone saved this page while you were editing. Bring their change into your
              text.
            </p>
          )}
          <Escaped html={(conflict ? theirs.data : preview.data) ?? ""} />
        </div>
      </div>
      <div class="mkw-bar">
        {conflict ? (
          <button type="button" class="mkw-danger" onClick={() => save(latest)}>
            Save mine over revision {latest}
          </button>
        ) : (
          <button class="mkw-primary">Save</button>
        )}
        <button type="button" onClick={() => (actions.say(undefined), close())}>
          Discard
        </button>
        <span class="mkw-quiet">[[Page]] links, [[a17]] cites an atom, Ctrl+Enter saves</span>
      </div>
    </form>
  );
}
