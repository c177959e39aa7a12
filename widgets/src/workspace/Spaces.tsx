/** The user's spaces, who can read the one that is picked, and what has been promoted. */
import { useState } from "preact/hooks";
import {
  count,
  NoticeBar,
  Pager,
  type Paging,
  Passage,
  type PassageData,
  Pending,
  submitting,
} from "../shared/parts";
import { edits, PERSONAL, useMayEdit, usePlace } from "../shared/place";
import { Plan, type Proposal } from "../shared/Plan";
import { type Actions, useActions, useQuery } from "../shared/store";
import { useWorkspace } from "./frame";
import { Grants, Members, type SpaceData } from "./People";

export function Spaces() {
  const host = useWorkspace();
  const place = usePlace()!;
  const plain = useActions();
  const [acts, setActs] = useState(0);
  const [picked, pick] = useState(place.space);
  const [proposal, propose] = useState<Proposal>();
  const answer = useQuery<{ users: string[]; spaces: SpaceData[] }>("listing", { acts });
  const actions: Actions = {
    ...plain,
    act: (...call) => plain.act(...call).finally(() => setActs((before) => before + 1)),
  };
  const { users = [], spaces = [] } = answer.data ?? {};
  const space = spaces.find(({ name }) => name === picked);
  const outsiders = users.filter((user) => !space?.members.some((own) => own.user === user));
  return (
    <>
      <NoticeBar actions={actions} />
      <div class="mkw-body mkw-stacked mkw-spaces">
        {!answer.data ? (
          <Pending answer={answer} />
        ) : (
          <>
            <section class="mkw-tile" aria-label="Spaces">
              <h4>Spaces</h4>
              <span class="mkw-quiet">
                {place.user
                  ? `You are ${place.user}. A search in your personal space covers all of these. Pick one to see who reads it.`
                  : "In a file, spaces only organise: whoever can read the file can read them all."}
              </span>
              {spaces.map((own) => (
                <div key={own.name} class="mkw-line" role="group" aria-label={own.name}>
                  <button
                    class="mkw-item mkw-grow"
                    aria-current={!!place.user && own === space}
                    onClick={() => pick(own.name)}
                  >
                    <span class="mkw-passage">
                      <span class="mkw-text">
                        <b>{own.name}</b>
                        {place.user && ` · ${own.role} `}
                        {!edits(own.role) && <span class="mkw-badge">read-only</span>}{" "}
                        {!own.trusted && <span class="mkw-badge">kept from your agents</span>}
                      </span>
                      <span class="mkw-quiet">{described(own)}</span>
                    </span>
                  </button>
                  <span class="mkw-bar">
                    {place.user && own.name !== PERSONAL && (own === space || !own.trusted) && (
                      <button
                        title={
                          own.trusted
                            ? "Keep it from your agents. You stay in it."
                            : "Let your agents read what its editors write, now and later"
                        }
                        onClick={() =>
                          actions.act("trust", { space: own.name, trusted: !own.trusted })
                        }
                      >
                        {own.trusted ? "Distrust" : "Trust"}
                      </button>
                    )}
                    {own.role === "guest" && own === space && (
                      <button
                        title="Stop reading the pages that were granted to you"
                        onClick={() =>
                          actions.act("ungrant", { space: own.name, what: null, user: place.user })
                        }
                      >
                        Give up
                      </button>
                    )}
                    {own.mayDelete && (
                      <button onClick={() => propose({ action: "delete", space: own.name })}>
                        Delete…
                      </button>
                    )}
                    {own.name === place.space ? (
                      <span class="mkw-quiet">✓ Open here</span>
                    ) : (
                      <button onClick={() => host.enter(own.name)}>Open</button>
                    )}
                  </span>
                </div>
              ))}
              <NewSpace actions={actions} made={pick} />
            </section>
            {place.user && space && space.role !== "guest" && (
              <>
                {space.name !== PERSONAL && (
                  <Members key={`m ${picked}`} {...{ space, outsiders, actions }} />
                )}
                <Grants key={`g ${picked}`} {...{ space, outsiders, actions }} />
              </>
            )}
            {place.roles[place.space] !== "guest" && <Promotions propose={propose} />}
          </>
        )}
      </div>
      {proposal && <Plan proposal={proposal} close={() => propose(undefined)} />}
    </>
  );
}

function described({ name, role, records, members }: SpaceData) {
  if (role === "guest") return `${count(records, "page")} granted to you`;
  const people = name === PERSONAL ? [] : members.map(({ user }) => user);
  return [count(records, "record"), people.join(", ")].filter(Boolean).join(" · ");
}

function NewSpace({ actions, made }: { actions: Actions; made: (name: string) => void }) {
  const [name, setName] = useState("");
  const create = async () => {
    if (!(await actions.act("create", { name }))) return;
    made(name.trim().toLowerCase());
    setName("");
  };
  return (
    <form class="mkw-bar" onSubmit={submitting(create)}>
      <input
        aria-label="New space"
        placeholder="A new space's name"
        value={name}
        onInput={(event) => setName(event.currentTarget.value)}
      />
      <button disabled={!name.trim()}>Create</button>
    </form>
  );
}

interface Promoted {
  rows: { original: string; id: string; passage: PassageData }[];
  paging: Paging;
  unreached: string[];
}

function Promotions({ propose }: { propose: (proposal: Proposal) => void }) {
  const mayEdit = useMayEdit();
  const [page, setPage] = useState(0);
  const answer = useQuery<Promoted>("promotions", { page });
  const promoted = answer.data;
  return (
    <section class="mkw-tile" aria-label="Promotions">
      <h4>
        Promoted from <span>{usePlace()!.space}</span>
      </h4>
      {!promoted && <Pending answer={answer} />}
      {promoted?.rows.length === 0 && (
        <span class="mkw-quiet">
          Nothing.{mayEdit() && " To promote records, select them under Memories."}
        </span>
      )}
      {promoted?.rows.map(({ original, id, passage }) => (
        <div key={id} class="mkw-line" role="group" aria-label={id}>
          <Passage passage={{ ...passage, detail: `${original} → ${id} · ${passage.detail}` }} />
          {mayEdit() && mayEdit(id) && (
            <button onClick={() => propose({ action: "revoke", ids: [id] })}>Revoke…</button>
          )}
        </div>
      ))}
      {promoted?.unreached.map((name) => (
        <span class="mkw-quiet">Others went to {name}, which you can no longer read.</span>
      ))}
      {promoted && <Pager paging={promoted.paging} go={setPage} />}
    </section>
  );
}
