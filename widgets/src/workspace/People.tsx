/** Who can read a space: its members, and those to whom pages are granted. */
import { useState } from "preact/hooks";
import { Pager, type Paging, Pending, submitting } from "../shared/parts";
import { usePlace } from "../shared/place";
import { type Actions, useErased, useQuery } from "../shared/store";

export interface SpaceData {
  name: string;
  role: string;
  records: number;
  members: { user: string; role: string; managed: boolean }[];
  /** The roles that the user may give here. */
  gives: string[];
  /** Whether the user's agents read it. */
  trusted: boolean;
  mayGrant: boolean;
  mayLeave: boolean;
  mayDelete: boolean;
}

interface Props {
  space: SpaceData;
  outsiders: string[];
  actions: Actions;
}

const MEANINGS: Record<string, string> = {
  viewer: "reads everything",
  editor: "also writes, forgets and exports",
  admin: "also manages viewers, editors and grants",
  owner: "also makes admins and owners, and can delete the space",
};

function Choice(props: {
  label: string;
  value: string;
  among: string[];
  change: (value: string) => void;
}) {
  return (
    <select
      aria-label={props.label}
      value={props.value}
      onChange={(event) => props.change(event.currentTarget.value)}
    >
      {!props.among.includes(props.value) && <option value="">{props.label}…</option>}
      {props.among.map((value) => (
        <option value={value}>{value}</option>
      ))}
    </select>
  );
}

export function Members({ space, outsiders, actions }: Props) {
  const me = usePlace()!.user!;
  const [added, setAdded] = useState({ user: "", role: "viewer" });
  const [leaving, setLeaving] = useState(false);
  const set = (user: string, role: string | null) =>
    actions.act("member", { space: space.name, user, role });
  const add = async () => (await set(added.user, added.role)) && setAdded({ ...added, user: "" });
  return (
    <section class="mkw-tile" aria-label="Members">
      <h4>
        Members of <span>{space.name}</span>
      </h4>
      {space.members.map(({ user, role, managed }) => (
        <div key={user} class="mkw-line" role="group" aria-label={user}>
          <span class="mkw-passage">
            <span class="mkw-text">
              {user}
              {user === me && " (you)"}
            </span>
          </span>
          {managed ? (
            <Choice label="Role" value={role} among={space.gives} change={(to) => set(user, to)} />
          ) : (
            <span title={MEANINGS[role]}>{role}</span>
          )}
          <span class="mkw-bar">
            {user !== me && managed && <button onClick={() => set(user, null)}>Remove</button>}
            {user === me && space.mayLeave && (
              <button onClick={() => setLeaving(!leaving)}>{leaving ? "Stay" : "Leave…"}</button>
            )}
          </span>
        </div>
      ))}
      {leaving && (
        <p class="mkw-notice">
          <span>What you wrote stays, and only an admin or an owner can add you again.</span>
          <button class="mkw-danger" onClick={() => set(me, null)}>
            Leave {space.name}
          </button>
        </p>
      )}
      {space.gives.length > 0 && (
        <form class="mkw-bar" aria-label="Add a member" onSubmit={submitting(add)}>
          <Choice
            label="User"
            value={added.user}
            among={outsiders}
            change={(user) => setAdded({ ...added, user })}
          />
          <Choice
            label="Role"
            value={added.role}
            among={space.gives}
            change={(role) => setAdded({ ...added, role })}
          />
          <button disabled={!added.user}>Add</button>
          <span class="mkw-quiet">
            {outsiders.length
              ? `The ${added.role} ${MEANINGS[added.role]}.`
              : "Everyone whom the operator has enrolled is a member."}
          </span>
        </form>
      )}
    </section>
  );
}

interface Granted {
  rows: { user: string; what: string; name: string; opens: string }[];
  paging: Paging;
  /** The folders and pages that could be granted. */
  names: string[];
}

const NO_GRANT = { what: "", user: "", scope: "" };

export function Grants({ space: { name: space, mayGrant }, outsiders, actions }: Props) {
  const [page, setPage] = useState(0);
  const [form, setForm] = useState(NO_GRANT);
  useErased(() => setForm(NO_GRANT));
  const answer = useQuery<Granted>("grants", { space, page });
  const granted = answer.data;
  const grant = async () => (await actions.act("grant", { space, ...form })) && setForm(NO_GRANT);
  return (
    <section class="mkw-tile" aria-label="Grants">
      <h4>
        Pages granted from <span>{space}</span>
      </h4>
      {!granted && <Pending answer={answer} />}
      {granted?.rows.length === 0 && (
        <span class="mkw-quiet">
          None. A grant lets someone who is no member read a page, or all in a folder.
        </span>
      )}
      {granted?.rows.map(({ user, what, name, opens }) => (
        <div class="mkw-line">
          <span class="mkw-passage">
            <span class="mkw-text">{name}</span>
            <span class="mkw-quiet">
              {user} reads {opens}
            </span>
          </span>
          {mayGrant && (
            <button onClick={() => actions.act("ungrant", { space, what, user })}>Withdraw</button>
          )}
        </div>
      ))}
      {granted && <Pager paging={granted.paging} go={setPage} />}
      {mayGrant && (
        <form class="mkw-bar" aria-label="Grant" onSubmit={submitting(grant)}>
          <Choice
            label="User"
            value={form.user}
            among={outsiders}
            change={(user) => setForm({ ...form, user })}
          />
          <input
            class="mkw-grow"
            list="mkw-grantable"
            autocomplete="off"
            aria-label="Page or folder"
            placeholder="A page, or a folder such as runbooks/"
            value={form.what}
            onInput={(event) => setForm({ ...form, what: event.currentTarget.value })}
          />
          <datalist id="mkw-grantable">
            {granted?.names.map((name) => (
              <option value={name} />
            ))}
          </datalist>
          <input
            size={14}
            aria-label="Scope"
            placeholder="Scope, if several"
            value={form.scope}
            onInput={(event) => setForm({ ...form, scope: event.currentTarget.value })}
          />
          <button disabled={!form.user || !form.what.trim()}>Grant</button>
        </form>
      )}
    </section>
  );
}
