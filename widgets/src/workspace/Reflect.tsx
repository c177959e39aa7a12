/** Reading new turns for what is worth keeping, and deciding on what that proposes. */
import { useState } from "preact/hooks";
import { Review } from "../review/Review";
import { NoticeBar } from "../shared/parts";
import { useActions } from "../shared/store";

export function Reflect() {
  const actions = useActions();
  const [runs, setRuns] = useState(0);
  const [busy, setBusy] = useState(false);
  const reflect = async () => {
    setBusy(true);
    await actions.act("reflect", {});
    setBusy(false);
    setRuns(runs + 1);
  };
  return (
    <>
      <div class="mkw-head mkw-bar">
        <span class="mkw-grow">
          Reflection proposes atoms and commitments from what was said. No agent sees one until you
          accept it.
        </span>
        <button class="mkw-primary" disabled={busy} onClick={reflect}>
          {busy ? "Reading…" : "Read the new turns"}
        </button>
      </div>
      <NoticeBar actions={actions} />
      <div class="mkw-body mkw-stacked">
        <section class="mkw-tile mkw-flush">
          <Review run={runs} />
        </section>
      </div>
    </>
  );
}
