/** One of reflection's proposals, beside the turn that it quotes. A decision takes effect at once. */
import { Passage } from "../shared/parts";
import type { Group, Session } from "./session";

export const PROPOSAL_HINTS = [
  ["←→", "proposal"],
  ["U", "undecide"],
];

const STATES = { waiting: "Not decided", accepted: "✓ Accepted", rejected: "✕ Rejected" };

export function Proposed(props: { group: Group; session: Session; rewrite: () => void }) {
  const { group, session, rewrite } = props;
  const [{ id, passage, beside }] = group.rows;
  return (
    <>
      <div class="mkw-sides mkw-proposed" aria-live="polite">
        <div role="group" aria-label="Proposal">
          <h4>
            {id} · {group.origin}
          </h4>
          <Passage passage={passage} />
        </div>
        <div role="group" aria-label="Turn">
          <h4>From {beside!.id}</h4>
          <Passage passage={beside!.passage} />
        </div>
      </div>
      <div class="mkw-bar mkw-verdict">
        <button class="mkw-primary" onClick={() => session.decide("shown", true)}>
          Accept <kbd>Enter</kbd>
        </button>
        <button onClick={() => session.decide("none", true)}>
          Reject <kbd>K</kbd>
        </button>
        <button class="mkw-flat" onClick={rewrite}>
          Reword and accept <kbd>E</kbd>
        </button>
        <span class="mkw-quiet mkw-grow mkw-state">{STATES[group.state!]}</span>
      </div>
    </>
  );
}
