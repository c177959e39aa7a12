/** An audit's overview, its review, and the changes that came of it. */
import { useEffect, useState } from "preact/hooks";
import { Review } from "../review/Review";
import { Escaped, NoticeBar, Pending } from "../shared/parts";
import { useMayEdit } from "../shared/place";
import { Plan, type Proposal } from "../shared/Plan";
import { useActions, useQuery, useStore } from "../shared/store";
import { Batches } from "./Batches";
import { Blank, Busy } from "./frame";
import { Saving } from "./Saving";

interface Summary {
  headline: string;
  html: string;
  findings: number;
  notes: string[];
}

export function Audit() {
  const store = useStore();
  const actions = useActions();
  const [runs, setRuns] = useState(0);
  const [proposal, propose] = useState<Proposal>();
  const answer = useQuery<(Summary & { run: number }) | null>("summary", { runs });
  const again = () => store.call("again").finally(() => setRuns(runs + 1));
  const mayEdit = useMayEdit()();
  const audit = answer.data;
  useEffect(() => actions.say(undefined), [runs]);
  return (
    <>
      {audit && !answer.behind && (
        <div class="mkw-head mkw-bar">
          <h3 class="mkw-grow">{audit.headline}</h3>
          <button onClick={again}>Audit again</button>
          {mayEdit && audit.findings > 0 && (
            <button
              class="mkw-primary"
              title="Merge the copies and retire the residue. You see the plan first."
              onClick={() => propose({ action: "remedy" })}
            >
              Fix what needs no choice…
            </button>
          )}
        </div>
      )}
      <NoticeBar actions={actions} />
      <div class="mkw-body mkw-stacked">
        {answer.error ? (
          <Pending answer={answer} />
        ) : answer.behind ? (
          <Busy>Auditing…</Busy>
        ) : !audit ? (
          <Blank
            icon="Audit"
            title="Find copies, conflicts, secrets and stale records"
            text="An audit changes nothing. It takes about two seconds for every 10,000 atoms."
          >
            <button class="mkw-primary" onClick={again}>
              Run the audit
            </button>
          </Blank>
        ) : audit.findings === 0 ? (
          <Blank icon="Commitments" title="No findings" text="No rule found anything to raise." />
        ) : (
          <>
            <section class="mkw-tile mkw-flush">
              <Review run={audit.run} />
            </section>
            {audit.findings > 1 && (
              <section class="mkw-tile" aria-label="Findings by rule">
                <Escaped html={audit.html} />
                <div class="mkw-bar">
                  <span class="mkw-quiet mkw-grow">{audit.notes.join(" ")}</span>
                  {mayEdit && (
                    <Saving
                      label="Save the report"
                      name="audit.html"
                      save={(path) => actions.act("report", { path })}
                    />
                  )}
                </div>
              </section>
            )}
          </>
        )}
        <Batches imports={false} actions={actions} />
      </div>
      {proposal && <Plan proposal={proposal} close={() => propose(undefined)} />}
    </>
  );
}
