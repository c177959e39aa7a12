/** The tree beside the page that is being read or edited. */
import { useEffect, useState } from "preact/hooks";
import { Detail } from "../shared/Detail";
import { useStake } from "../shared/host";
import { Empty, NoticeBar, onEscape, Pending, useFocus } from "../shared/parts";
import { isLocalId, isPage, useMayEdit } from "../shared/place";
import { Plan, type Proposal } from "../shared/Plan";
import { type Actions, useActions, useErased, useQuery } from "../shared/store";
import { Editor } from "./Editor";
import { History } from "./History";
import { type PageData, Reading } from "./Reading";
import { Tree } from "./Tree";
import "./wiki.css";

type Mode = "Read" | "Edit" | "History";
const MODES: Mode[] = ["Read", "Edit", "History"];

export function Wiki() {
  const start = useQuery<string | null>("start");
  const [trail, setTrail] = useState<string[]>([]);
  const [mode, setMode] = useState<Mode>("Read");
  const [fresh, setFresh] = useState<{ name: string; scope?: string }>();
  const [unsaved, setUnsaved] = useState(false);
  const [cited, setCited] = useState<string>();
  const [proposal, propose] = useState<Proposal>();
  const actions = useActions();
  const mayEdit = useMayEdit()();
  useStake(unsaved, "Your edit of a wiki page has not been saved.");
  useEffect(() => {
    if (start.data && trail.length === 0) setTrail([start.data]);
  }, [start.data]);
  useErased(() => {
    setCited(undefined);
    setFresh((draft) => draft && { ...draft, name: "" });
  });
  const id = trail.at(-1);
  const answer = useQuery<PageData>("read", id ? { id } : null);
  const page = answer.data?.id === id ? answer.data : undefined;

  const show = (next: Mode, pages = trail, draft?: typeof fresh) => {
    setUnsaved(false);
    setMode(next);
    setTrail(pages);
    setFresh(draft);
    setCited(undefined);
  };
  const go: typeof show = (...place) => {
    if (unsaved) return actions.say({ text: "Save or discard your edit first.", failed: true });
    actions.say(undefined);
    show(...place);
  };
  const through = (to: string) => (to === id ? trail : [...trail, to]);
  const follow = (target: string) => {
    if (isLocalId(target)) isPage(target) ? go("Read", through(target)) : setCited(target);
    else if (mayEdit) go("Edit", trail, { name: target, scope: page?.scope });
    else actions.say({ text: "There is no such page that you can read." });
  };

  return (
    <div class="mkw-wiki">
      <Tree
        current={fresh ? undefined : id}
        open={follow}
        create={() => go("Edit", trail, { name: "" })}
      />
      <div class="mkw-main">
        {(id || fresh) && (
          <div class="mkw-head mkw-bar">
            <button
              class="mkw-flat"
              aria-label="Back"
              aria-disabled={!fresh && trail.length < 2}
              onClick={() => go("Read", fresh || trail.length < 2 ? trail : trail.slice(0, -1))}
            >
              ←
            </button>
            <h3 class="mkw-grow" title={page?.title}>
              {fresh ? "New page" : (page?.title ?? id)}
            </h3>
            {!fresh && (
              <div class="mkw-modes" role="group" aria-label="Mode">
                {MODES.filter(
                  (name) => name !== "Edit" || name === mode || (mayEdit && page?.editable),
                ).map((name) => (
                  <button aria-pressed={name === mode} onClick={() => name === mode || go(name)}>
                    {name}
                  </button>
                ))}
              </div>
            )}
          </div>
        )}
        <NoticeBar actions={actions} />
        {mode === "Edit" ? (
          <Editor
            key={fresh ? "new" : id}
            id={fresh ? undefined : id}
            name={fresh?.name}
            scope={(fresh ?? page)?.scope}
            actions={actions}
            changed={setUnsaved}
            close={(saved) => show("Read", saved ? through(saved) : trail)}
          />
        ) : start.data === null && !id ? (
          <Empty>
            <p>The wiki has no pages yet.</p>
            {mayEdit && (
              <button class="mkw-primary" onClick={() => go("Edit", trail, { name: "" })}>
                Write the first
              </button>
            )}
          </Empty>
        ) : !page ? (
          <Pending answer={start.error ? start : answer} />
        ) : mode === "History" ? (
          <History key={id} page={page} actions={actions} />
        ) : (
          <Reading key={id} page={page} follow={follow} />
        )}
      </div>
      {cited && !proposal && (
        <Citation
          id={cited}
          actions={actions}
          propose={propose}
          close={() => setCited(undefined)}
        />
      )}
      {proposal && <Plan proposal={proposal} close={() => propose(undefined)} />}
    </div>
  );
}

function Citation(props: {
  id: string;
  actions: Actions;
  propose: (proposal: Proposal) => void;
  close: () => void;
}) {
  const close = useFocus<HTMLButtonElement>();
  return (
    <div class="mkw-dialog" role="dialog" aria-label={props.id} onKeyDown={onEscape(props.close)}>
      <div class="mkw-bar">
        <h3 class="mkw-grow">{props.id}</h3>
        <button ref={close} class="mkw-flat" aria-label="Close" onClick={props.close}>
          ✕
        </button>
      </div>
      <div class="mkw-pane">
        <Detail id={props.id} actions={props.actions} propose={props.propose} />
      </div>
    </div>
  );
}
