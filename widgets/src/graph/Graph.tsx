/** The graph with its search, filters, legend and time slider. */
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { count, Empty, NoticeBar, Pending, SearchBox, submitting } from "../shared/parts";
import { Plan, type Proposal } from "../shared/Plan";
import { useActions, useErased, useQuery, useStore } from "../shared/store";
import { Inspector } from "./Inspector";
import { Legend } from "./Legend";
import { buildScene, type GraphData, type Node, other, type Scene } from "./scene";
import { Stage, type StageEvents } from "./stage";
import "./graph.css";

const KEYS =
  "Memory graph. Arrows move between nodes, Enter selects, Space adds to the selection, " +
  "E expands, plus and minus zoom, 0 fits.";

export function Graph() {
  const store = useStore();
  const actions = useActions();
  const [query, setQuery] = useState("");
  const [expanded, setExpanded] = useState<string[]>([]);
  const [typed, setTyped] = useState("");
  const [hidden, setHidden] = useState<string[]>([]);
  const [scope, setScope] = useState("");
  const [until, setUntil] = useState(Infinity);
  const [chosen, setChosen] = useState<string[]>([]);
  const [announced, announce] = useState("");
  const [proposal, propose] = useState<Proposal>();
  const answer = useQuery<GraphData>("draw", { query, expanded });
  const { data } = answer;
  const scene = useScene(data, query);
  const canvas = useRef<HTMLCanvasElement>(null);
  const stage = useRef<Stage>(null);

  const centre = (on: string) => {
    setQuery(on);
    setExpanded([]);
    setChosen([]);
    setTyped("");
    stage.current?.fit();
  };
  useErased(() => {
    centre("");
    announce("");
    setScope("");
  });

  const visible = useMemo(() => {
    const passes = (node: Node) => !hidden.includes(node.type) && node.at <= until;
    const record = (node: Node) => passes(node) && (!scope || node.scope === scope);
    // An entity is there for as long as a record that mentions it is.
    const entity = (node: Node) =>
      passes(node) && (!node.edges.length || node.edges.some((edge) => record(other(edge, node))));
    // Code is as it is now, and has no scope.
    const shows = (node: Node) =>
      node.type === "code"
        ? !hidden.includes("code")
        : (node.type === "entity" ? entity : record)(node);
    const shown = new Set(scene?.nodes.filter(shows));
    return (node: Node) => shown.has(node);
  }, [scene, hidden, scope, until]);
  const nodes = scene?.nodes.filter(visible) ?? [];
  // What a filter hides is not selected, so that no plan reaches what cannot be seen.
  const wanted = new Set(chosen);
  const selected = nodes.filter((node) => wanted.has(node.id));
  const ids = selected.map((node) => node.id);
  const needle = typed.trim().toLowerCase();
  const found = needle
    ? nodes.filter((node) => node.id === needle || node.label.toLowerCase().includes(needle))
    : undefined;

  const events: StageEvents = {
    select(nodes, how) {
      const given = nodes.map((node) => node.id);
      setChosen((before) => {
        if (how === "replace") return given;
        const kept = before.filter((id) => !given.includes(id));
        return how === "toggle" && kept.length < before.length ? kept : [...kept, ...given];
      });
    },
    expand: (node) => setExpanded((before) => [...before, node.id]),
    announce: (node) =>
      announce(`${node.kind}: ${node.label}, ${count(node.edges.length, "edge")}`),
  };
  useLayoutEffect(() => {
    stage.current = new Stage(canvas.current!, events);
    return () => stage.current!.stop();
  }, []);
  useLayoutEffect(() => {
    const marked = found && new Set(found.map((node) => node.id));
    stage.current!.show(scene, { visible, selected: new Set(ids), found: marked });
  });
  // Sent before it is painted, so that a cell that is run next reads what is shown.
  useLayoutEffect(() => void (scene && store.call("select", { ids })), [JSON.stringify(ids)]);

  const search = () => {
    if (!found?.length) return needle && centre(typed);
    const exact = found.filter((node) => node.id === needle || node.label.toLowerCase() === needle);
    const picked = exact.length ? exact : found;
    events.select(picked, "replace");
    stage.current!.fit(picked);
    setTyped("");
  };
  const scopes = [...new Set(scene?.nodes.map((node) => node.scope).filter(Boolean))].sort();

  return (
    <>
      <form class="mkw-head mkw-bar" onSubmit={submitting(search)}>
        <SearchBox class="mkw-grow" label="Find in the graph" value={typed} change={setTyped} />
        {found && (
          <>
            <button disabled={!found.length}>Select {found.length.toLocaleString("en")}</button>
            <button type="button" onClick={() => centre(typed)}>
              Search the whole store
            </button>
          </>
        )}
        {query && (
          <button
            type="button"
            class="mkw-query"
            aria-label="Leave the search"
            onClick={() => centre("")}
          >
            <span>{query}</span> ✕
          </button>
        )}
        {scopes.length > 1 && (
          <select
            aria-label="Scope"
            value={scope}
            onChange={(e) => setScope(e.currentTarget.value)}
          >
            <option value="">Any scope</option>
            {scopes.map((name) => (
              <option>{name}</option>
            ))}
          </select>
        )}
        <button type="button" aria-label="Zoom in" onClick={() => stage.current!.scale(1.4)}>
          +
        </button>
        <button type="button" aria-label="Zoom out" onClick={() => stage.current!.scale(1 / 1.4)}>
          −
        </button>
        <button type="button" onClick={() => stage.current!.fit()}>
          Fit
        </button>
      </form>
      <NoticeBar actions={actions} />
      <div class="mkw-stage" data-empty={data?.nodes.length === 0} aria-busy={answer.behind}>
        <div>
          <canvas ref={canvas} tabIndex={0} role="application" aria-label={KEYS} />
          {!data && <Pending answer={answer} />}
          {data?.nodes.length === 0 && (
            <Empty>
              {query
                ? "Nothing matches."
                : "Nothing to draw yet. Remember something, or import a file."}
            </Empty>
          )}
          <div class="mkw-announced" aria-live="polite">
            {announced}
          </div>
        </div>
        {data && scene && selected.length > 0 ? (
          <Inspector
            selected={selected}
            scene={scene}
            groups={data.groups}
            events={events}
            actions={actions}
            propose={propose}
          />
        ) : (
          data &&
          scene && (
            <Legend
              scene={scene}
              groups={data.groups}
              hidden={hidden}
              hide={setHidden}
              events={events}
            />
          )
        )}
      </div>
      {data && scene && (
        <div class="mkw-foot mkw-bar">
          <span class="mkw-quiet mkw-grow">{describe(data, nodes.length)}</span>
          <TimeSlider scene={scene} zone={data.zone} until={until} change={setUntil} />
        </div>
      )}
      {proposal && <Plan proposal={proposal} close={() => propose(undefined)} />}
    </>
  );
}

/** The scene for some data. It starts from the last one, unless the query is another. */
function useScene(data: GraphData | undefined, query: string) {
  const last = useRef<{ scene?: Scene; query: string }>({ query });
  return useMemo(() => {
    const scene =
      data && buildScene(data, last.current.query === query ? last.current.scene : undefined);
    last.current = { scene, query };
    return scene;
  }, [data]);
}

function describe({ summary, leftOut, nodes }: GraphData, visible: number) {
  const parts = [summary];
  if (leftOut.records)
    parts.push(`${count(leftOut.records, "record")} left out: search or expand to reach them`);
  if (leftOut.edges) parts.push(`${count(leftOut.edges, "weak edge")} not drawn`);
  if (visible < nodes.length) parts.push(`${count(nodes.length - visible, "node")} hidden`);
  return parts.join(" · ");
}

function TimeSlider(props: {
  scene: Scene;
  zone: string;
  until: number;
  change: (until: number) => void;
}) {
  const times = useMemo(() => {
    const dated = props.scene.nodes.filter((node) => node.type !== "code");
    return [...new Set(dated.map((node) => node.at))].sort((a, b) => a - b);
  }, [props.scene]);
  if (times.length < 2) return null;
  const last = times.length - 1;
  const step = Math.max(
    times.findLastIndex((time) => time <= props.until),
    0,
  );
  const within = times[last] - times[0] < 3 * 86_400_000;
  const day = new Date(times[step]).toLocaleString("en-GB", {
    timeZone: props.zone,
    dateStyle: "medium",
    timeStyle: within ? "short" : undefined,
  });
  return (
    <label class="mkw-bar mkw-quiet mkw-time">
      <input
        type="range"
        aria-label="Time"
        aria-valuetext={day}
        max={last}
        value={step}
        onInput={({ currentTarget: { valueAsNumber: to } }) =>
          props.change(to === last ? Infinity : times[to])
        }
      />
      <span>Up to {day}</span>
    </label>
  );
}
