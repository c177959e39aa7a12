/** What is selected: one record in full, an entity with its records, or a group to act on. */
import { Detail } from "../shared/Detail";
import { arrowsAmong, count, onEscape } from "../shared/parts";
import { useMayEdit } from "../shared/place";
import type { Proposal } from "../shared/Plan";
import type { Actions } from "../shared/store";
import { Glyph } from "./Legend";
import { type Edge, isRecord, type Node, other, type Scene } from "./scene";
import type { StageEvents } from "./stage";

interface Props {
  selected: Node[];
  scene: Scene;
  groups: string[];
  events: StageEvents;
  actions: Actions;
  propose: (proposal: Proposal) => void;
}

const LISTED = 60;
const REVERSED: Record<string, string> = {
  calls: "called by",
  imports: "imported by",
  extends: "extended by",
  defines: "defined in",
};

const tieOf = (edge: Edge, node: Node) =>
  (edge.target === node && edge.source.type === "code" && REVERSED[edge.type]) || edge.type;

export function Inspector({ selected, scene, groups, events, actions, propose }: Props) {
  const mayEdit = useMayEdit()();
  const [first] = selected;
  const one = selected.length === 1;
  const ids = selected.filter(isRecord).map((node) => node.id);
  const members = scene.nodes.filter((node) => node.group === first.group);
  const community =
    !one &&
    first.group >= 0 &&
    members.length === selected.length &&
    members.every((node, n) => node === selected[n]);
  const title = one
    ? isRecord(first)
      ? first.id
      : first.label
    : community
      ? groups[first.group]
      : "Selection";
  const listed = one
    ? first.edges.map((edge) => ({ node: other(edge, first), tie: tieOf(edge, first) }))
    : selected.map((node) => ({ node, tie: node.kind }));
  const clear = () => events.select([], "replace");

  return (
    <aside aria-label="Selection" onKeyDown={onEscape(clear)}>
      <div class="mkw-title">
        <div>
          <h3>{title}</h3>
          <div class="mkw-quiet">
            {!one ? count(ids.length, "record") : ids.length ? first.type : first.kind}
          </div>
          {one && first.place && <div class="mkw-quiet mkw-place">{first.place}</div>}
        </div>
        <button class="mkw-flat" aria-label="Clear the selection" onClick={clear}>
          ✕
        </button>
      </div>
      {one && ids.length > 0 && (
        <Detail key={first.id} id={first.id} actions={actions} propose={propose} />
      )}
      <div class="mkw-bar">
        {one && <button onClick={() => events.expand(first)}>Expand</button>}
        {one && (
          <button
            onClick={() =>
              events.select(
                listed.map(({ node }) => node),
                "add",
              )
            }
          >
            Select neighbours
          </button>
        )}
        {mayEdit && !one && ids.length > 0 && (
          <>
            <button onClick={() => propose({ action: "retire", ids })}>Retire…</button>
            <button onClick={() => propose({ action: "forget", ids })}>Forget…</button>
          </>
        )}
        {mayEdit && community && (
          <button onClick={() => actions.act("scenario", { ids: members.map((node) => node.id) })}>
            Save as a scenario
          </button>
        )}
      </div>
      {listed.length > 0 && (
        <section onKeyDown={arrowsAmong(".mkw-item")}>
          <h4>{one ? "Connected to" : "Selected"}</h4>
          {listed.slice(0, LISTED).map(({ node, tie }) => (
            <button
              class="mkw-item"
              title={`${tie.replace("_", " ")}: ${node.label}`}
              onClick={() => events.select([node], "replace")}
            >
              <Glyph type={node.type} group={node.group} />
              <span class="mkw-line">{node.label}</span>
              {one && tie !== "mentions" && (
                <span class="mkw-quiet mkw-tie">{tie.replace("_", " ")}</span>
              )}
            </button>
          ))}
          {listed.length > LISTED && <div class="mkw-quiet">and {listed.length - LISTED} more</div>}
        </section>
      )}
    </aside>
  );
}
