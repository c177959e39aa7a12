/** The editor for one atom, which a review opens over itself. */
import { useEffect, useState } from "preact/hooks";
import { onEscape, useFocus } from "../shared/parts";
import { type Actions, useErased, useStore } from "../shared/store";

export function Rewrite(props: {
  id: string;
  actions: Actions;
  close: () => void;
  proposals: boolean;
}) {
  const { id, actions, close, proposals } = props;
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
          {proposals ? "Accept" : "Save"}
        </button>
        <button onClick={close}>Cancel</button>
        <span class="mkw-quiet">
          {proposals ? "The quote stays as it was said." : "The old wording stays in its history."}
        </span>
      </div>
    </div>
  );
}
