/** What the store holds, how it grew, where it came from, and how far it is indexed. */
import type { Section } from "../shared/host";
import { NoticeBar, Pending } from "../shared/parts";
import { useMayEdit, usePlace } from "../shared/place";
import { type Answer, useActions, useQuery } from "../shared/store";
import { Blank, usePanel, useWorkspace } from "./frame";
import { figure, Health, Indexing, isEmpty, NothingToRead, useStanding } from "./standing";

interface Growth {
  days: string[];
  totals: Record<string, number[]>;
  sources: [string, number][];
}

const LAYERS: [type: string, title: string, meaning: string, section: Section][] = [
  ["turn", "Turns", "What was said", "Memories"],
  ["atom", "Atoms", "Lasting statements", "Memories"],
  ["page", "Pages", "The wiki", "Wiki"],
  ["commitment", "Commitments", "What is owed", "Commitments"],
];

export function Overview() {
  // A panel answers in order, so with one of its own the growth does not wait for the counts.
  const { store, root } = usePanel("summary");
  const growth = useQuery<Growth>("growth", {}, store);
  return (
    <div ref={root} class="mkw mkw-fill">
      <Tiles growth={growth} />
    </div>
  );
}

function Tiles({ growth }: { growth: Answer<Growth> }) {
  const host = useWorkspace();
  const actions = useActions();
  const answer = useStanding();
  const mayEdit = useMayEdit()();
  const several = Object.keys(usePlace()!.roles).length > 1;
  const standing = answer.data;
  if (!standing) return <Pending answer={answer} />;
  if (isEmpty(standing) && !mayEdit) return <NothingToRead />;
  if (isEmpty(standing)) {
    return (
      <Blank
        icon="store"
        title={`This ${several ? "space" : "store"} is empty`}
        text="Import what your agents already remember, or see how it all works first."
      >
        <button class="mkw-primary" onClick={() => host.show("Import")}>
          Import…
        </button>
        <button onClick={() => host.openTour()}>Take the tour</button>
      </Blank>
    );
  }
  const aside = Object.entries(standing.statuses).map(([name, n]) => `${figure(n)} ${name}`);
  return (
    <>
      <NoticeBar actions={actions} />
      <div class="mkw-body">
        <div class="mkw-tiles">
          {LAYERS.map(([type, title, meaning, section]) => (
            <button class={`mkw-tile mkw-layer-${type}`} onClick={() => host.show(section, type)}>
              <h4>
                <i /> {title}
              </h4>
              <b>{figure(standing.types[type])}</b>
              <span class="mkw-quiet">{meaning}</span>
            </button>
          ))}
          <section class="mkw-tile mkw-wide" aria-label="Growth">
            <h4>Growth</h4>
            {growth.data ? <Chart growth={growth.data} /> : <Pending answer={growth} />}
          </section>
          <section class="mkw-tile mkw-half" aria-label="Health">
            <h4>Health</h4>
            <Health standing={standing} />
            <div class="mkw-bar">
              <span class="mkw-quiet mkw-grow">{aside.join(" · ")}</span>
              <button onClick={() => host.show("Audit")}>Audit…</button>
            </div>
          </section>
          <section class="mkw-tile mkw-half" aria-label="Index">
            <h4>Index</h4>
            <Indexing standing={standing} actions={actions} />
            <span class="mkw-quiet">{standing.index.model}</span>
          </section>
          <section class="mkw-tile mkw-half" aria-label="Sources">
            <h4>Sources</h4>
            <Ranking entries={growth.data?.sources ?? []} />
          </section>
          <section class="mkw-tile mkw-half" aria-label="Scopes">
            <h4>Scopes</h4>
            <Ranking entries={standing.scopes} />
          </section>
        </div>
      </div>
      <div class="mkw-foot mkw-bar mkw-quiet">
        {host.state.store?.path}
        {standing.size !== null && ` · ${(standing.size / 1e6).toFixed(1)} MB`}
      </div>
    </>
  );
}

function Chart({ growth: { days, totals } }: { growth: Growth }) {
  const sum = (n: number) => LAYERS.reduce((total, [type]) => total + totals[type][n], 0);
  const most = sum(days.length - 1);
  const label = `Live records grew from ${figure(sum(0))} on ${days[0]} to ${figure(most)}`;
  return (
    <div class="mkw-chart" role="img" aria-label={label}>
      <span class="mkw-quiet">{figure(most)}</span>
      <div>
        {days.map((day, n) => (
          <span title={`${day}: ${figure(sum(n))}`}>
            {LAYERS.map(([type]) => (
              <i
                class={`mkw-layer-${type}`}
                style={{ height: `${(totals[type][n] / (most || 1)) * 100}%` }}
              />
            ))}
          </span>
        ))}
      </div>
      <p class="mkw-quiet">
        {[0, days.length >> 1, days.length - 1].map((n) => (
          <span>{days[n]}</span>
        ))}
      </p>
    </div>
  );
}

function Ranking({ entries }: { entries: [string, number][] }) {
  const most = Math.max(...entries.map(([, n]) => n));
  return (
    <div class="mkw-ranking">
      {entries.map(([name, n]) => (
        <>
          <span title={name}>{name}</span>
          <i style={{ width: `${(n / most) * 100}%` }} />
          <span>{figure(n)}</span>
        </>
      ))}
    </div>
  );
}
