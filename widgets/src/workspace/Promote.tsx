/** Where a selection is to be promoted, and why. Its plan follows. */
import { useState } from "preact/hooks";
import { count, onEscape, submitting, useFocus } from "../shared/parts";
import { edits, PERSONAL, spaceOf, usePlace } from "../shared/place";
import type { Proposal } from "../shared/Plan";
import { useWorkspace } from "./frame";

interface Props {
  ids: string[];
  propose: (proposal: Proposal) => void;
  close: () => void;
}

export function Promote({ ids, propose, close }: Props) {
  const host = useWorkspace();
  const place = usePlace()!;
  const targets = Object.keys(place.roles).filter(
    (name) => edits(place.roles[name]) && name !== PERSONAL && name !== spaceOf(ids[0], place),
  );
  const [picked, pick] = useState<string>();
  const [why, setWhy] = useState("");
  const first = useFocus<HTMLInputElement & HTMLButtonElement>();
  const to = targets.find((name) => name === picked) ?? targets[0];
  return (
    <div class="mkw-dialog" role="dialog" aria-label="Promote" onKeyDown={onEscape(close)}>
      <h3>Promote {count(ids.length, "record")} to a shared space</h3>
      <form onSubmit={submitting(() => propose({ action: "promote", ids, to, why }))}>
        {to ? (
          <div class="mkw-bar">
            <select
              aria-label="To"
              value={to}
              onChange={(event) => pick(event.currentTarget.value)}
            >
              {targets.map((name) => (
                <option>{name}</option>
              ))}
            </select>
            <input
              ref={first}
              class="mkw-grow"
              aria-label="Reason"
              placeholder="Why? Its members will read this"
              value={why}
              onInput={(event) => setWhy(event.currentTarget.value)}
            />
          </div>
        ) : (
          <span>
            There is no other shared space that you can edit. Make one, or ask to join one.
          </span>
        )}
        <div class="mkw-bar">
          {to ? (
            <button class="mkw-primary" disabled={!why.trim()}>
              Preview…
            </button>
          ) : (
            <button ref={first} type="button" onClick={() => host.show("Spaces")}>
              Spaces…
            </button>
          )}
          <button type="button" onClick={close}>
            Cancel
          </button>
        </div>
      </form>
    </div>
  );
}
