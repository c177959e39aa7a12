/** What shapes and colours mean. A shape's box hides it, and a community selects its members. */
import { arrowsAmong } from "../shared/parts";
import { colourOf, COLOURS } from "./paint";
import type { Scene } from "./scene";
import type { StageEvents } from "./stage";

const TYPES = {
  entity: "Entities",
  atom: "Atoms",
  page: "Pages",
  commitment: "Commitments",
  turn: "Turns",
  code: "Code",
};

interface Props {
  scene: Scene;
  groups: string[];
  hidden: string[];
  hide: (types: string[]) => void;
  events: StageEvents;
}

export function Glyph({ type, group }: { type: string; group: number }) {
  return <span class={`mkw-glyph mkw-glyph-${type}`} style={{ color: colourOf(group) }} />;
}

export function Legend({ scene, groups, hidden, hide, events }: Props) {
  const toggle = (type: string) =>
    hide(hidden.includes(type) ? hidden.filter((own) => own !== type) : [...hidden, type]);
  const present = Object.entries(TYPES)
    .map(([type, name]) => [type, name, scene.nodes.filter((n) => n.type === type).length] as const)
    .filter(([, , total]) => total > 0);
  if (!present.length) return null;
  return (
    <aside aria-label="Legend" onKeyDown={arrowsAmong("input, .mkw-item")}>
      <section>
        <h4>Show</h4>
        {present.map(([type, name, total]) => (
          <label class="mkw-shape">
            <input type="checkbox" checked={!hidden.includes(type)} onChange={() => toggle(type)} />
            <Glyph type={type} group={-1} />
            <span>{name}</span>
            <span class="mkw-quiet">{total.toLocaleString("en")}</span>
          </label>
        ))}
      </section>
      {groups.length > 0 && (
        <section>
          <h4>Communities</h4>
          {groups.slice(0, COLOURS.length).map((label, group) => (
            <button
              class="mkw-item"
              title={label}
              onClick={() =>
                events.select(
                  scene.nodes.filter((node) => node.group === group),
                  "replace",
                )
              }
            >
              <Glyph type="atom" group={group} />
              <span class="mkw-line">{label}</span>
            </button>
          ))}
          {groups.length > COLOURS.length && (
            <div class="mkw-quiet">and {groups.length - COLOURS.length} smaller, in grey</div>
          )}
          {scene.nodes.some((node) => node.group < 0) && (
            <div class="mkw-quiet">Lone grey nodes are tied to nothing.</div>
          )}
        </section>
      )}
      <p class="mkw-quiet">Click to inspect, double-click to expand, shift-drag to select.</p>
    </aside>
  );
}
