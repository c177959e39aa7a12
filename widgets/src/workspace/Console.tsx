/** The console's sections. One that has been visited stays, with its filters and drafts. */
import type { ComponentType } from "preact";
import { useRef } from "preact/hooks";
import { Board } from "../board/Board";
import { Graph } from "../graph/Graph";
import type { Section } from "../shared/host";
import { arrowsAmong } from "../shared/parts";
import { edits, usePlace } from "../shared/place";
import { Wiki } from "../wiki/Wiki";
import { Audit } from "./Audit";
import { Blank, Pane, StoreButton, useWorkspace, WhenOpen } from "./frame";
import { Icon } from "./Icon";
import { Import } from "./Import";
import { Memories } from "./Memories";
import { Overview } from "./Overview";
import { Receipts } from "./Receipts";
import { Reflect } from "./Reflect";
import { Spaces } from "./Spaces";

const VIEWS: Record<Section, [kind: string, View: ComponentType]> = {
  Overview: ["summary", Overview],
  Memories: ["memories", Memories],
  Graph: ["graph", Graph],
  Wiki: ["wiki", Wiki],
  Commitments: ["board", Board],
  Audit: ["audit", Audit],
  Reflect: ["proposed", Reflect],
  Import: ["import", Import],
  Receipts: ["receipts", Receipts],
  Spaces: ["spaces", Spaces],
};
export const SECTIONS = Object.keys(VIEWS) as Section[];

const FOR_EDITORS: Section[] = ["Reflect", "Import"];
const FOR_MEMBERS: Section[] = [...FOR_EDITORS, "Commitments", "Audit", "Receipts"];

export function Console() {
  const host = useWorkspace();
  return (
    <div class="mkw mkw-fill mkw-console">
      <div class="mkw-top">
        <nav aria-label="Sections" onKeyDown={arrowsAmong("button")}>
          {SECTIONS.map((section) => (
            <button
              title={section}
              aria-current={section === host.state.section}
              onClick={() => host.update({ section })}
            >
              <Icon name={section} />
              <span>{section}</span>
            </button>
          ))}
        </nav>
        <StoreButton />
      </div>
      <WhenOpen>
        <Sections />
      </WhenOpen>
    </div>
  );
}

function Sections() {
  const { section } = useWorkspace().state;
  const visited = useRef(new Set<Section>()).current.add(section);
  const { space, roles } = usePlace()!;
  const guest = roles[space] === "guest";
  const closed = guest ? FOR_MEMBERS : edits(roles[space]) ? [] : FOR_EDITORS;
  return [...visited].map((name) => {
    const [kind, View] = VIEWS[name];
    return (
      <Pane key={name} kind={kind} hidden={name !== section}>
        {closed.includes(name) ? (
          <Blank
            icon={name}
            title={`${name} is for ${guest ? "members" : "editors"}`}
            text={
              guest
                ? `You can only read the pages of ${space} that were granted to you.`
                : `You can only read ${space}. One of its admins can make you an editor.`
            }
          />
        ) : (
          <View />
        )}
      </Pane>
    );
  });
}
