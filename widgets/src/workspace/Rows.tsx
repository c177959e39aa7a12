/** The sidebar's records, each of which opens in place. */
import { useState } from "preact/hooks";
import { Detail } from "../shared/Detail";
import { Passage, type Row } from "../shared/parts";
import { prefixOf, useMayEdit } from "../shared/place";
import type { Actions } from "../shared/store";
import { useWorkspace } from "./frame";
import { Icon } from "./Icon";

export function Rows({ rows, actions }: { rows: Row[]; actions: Actions }) {
  const host = useWorkspace();
  const [open, setOpen] = useState<string>();
  const mayEdit = useMayEdit();
  return rows.map(({ id, passage }) => (
    <div key={id} class="mkw-row" data-id={id}>
      <button
        class="mkw-item"
        aria-expanded={open === id}
        onClick={() => setOpen(open === id ? undefined : id)}
      >
        <Passage
          passage={prefixOf(id) ? { ...passage, detail: `${id} · ${passage.detail}` } : passage}
        />
      </button>
      {open === id ? (
        <Detail
          id={id}
          actions={actions}
          propose={({ ids }) => host.forget({ ids: ids! })}
          shown={passage.pieces.join("")}
        />
      ) : (
        <span class="mkw-tools">
          <Tool icon="insert" label="Insert as a cell" run={() => host.insert(id)} />
          {mayEdit(id) && (
            <Tool icon="forget" label="Forget…" run={() => host.forget({ ids: [id] })} />
          )}
        </span>
      )}
    </div>
  ));
}

export function Tool(props: {
  icon: "insert" | "forget" | "open";
  label: string;
  run: () => void;
}) {
  return (
    <button
      class="mkw-flat mkw-tool"
      title={props.label}
      aria-label={props.label}
      onClick={props.run}
    >
      <Icon name={props.icon} />
    </button>
  );
}
