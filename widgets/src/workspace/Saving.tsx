import { useState } from "preact/hooks";
import { submitting } from "../shared/parts";

/** A file's name, and the button that writes it. */
export function Saving(props: { label: string; name: string; save: (path: string) => unknown }) {
  const [path, setPath] = useState(props.name);
  const [busy, setBusy] = useState(false);
  const save = async () => {
    setBusy(true);
    await props.save(path);
    setBusy(false);
  };
  return (
    <form class="mkw-bar" onSubmit={submitting(save)}>
      <input
        aria-label={`${props.label}: file`}
        value={path}
        onInput={(event) => setPath(event.currentTarget.value)}
      />
      <button disabled={busy}>{props.label}</button>
    </form>
  );
}
