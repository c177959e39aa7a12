/** Search as you type. */
import { useEffect, useState } from "preact/hooks";
import { Detail } from "../shared/Detail";
import {
  arrowsAmong,
  Empty,
  NoticeBar,
  Pager,
  type Paging,
  Passage,
  Pending,
  type Row,
  SearchBox,
} from "../shared/parts";
import { Plan, type Proposal } from "../shared/Plan";
import { useActions, useErased, useQuery } from "../shared/store";
import "./recall.css";

type Part = [name: string, value: number, meaning: string];

export interface Start {
  query: string;
  choices: Record<string, [value: string, label: string][]>;
  fixed: string[];
}

export interface Found<Extra = object> {
  summary: string;
  weak?: boolean;
  notes: string[];
  best?: number;
  paging: Paging;
  rows: (Row & Extra & { score?: number; parts?: Part[] })[];
}

export function Recall() {
  const start = useQuery<Start>("start");
  const [typed, setTyped] = useState<string>();
  const [filters, setFilters] = useState<Record<string, string>>({});
  const [page, setPage] = useState(0);
  const [open, setOpen] = useState<string>();
  const [proposal, propose] = useState<Proposal>();
  const actions = useActions();
  const query = typed ?? start.data?.query;
  const answer = useQuery<Found>("search", query === undefined ? null : { query, filters, page });
  useEffect(() => setPage(0), [query, filters]);
  // What was typed may be the very thing that was forgotten.
  useErased(() => setTyped(""));
  const found = answer.data;

  return (
    <div onKeyDown={arrowsAmong("input[type=search], .mkw-hit > button")}>
      <div class="mkw-head mkw-bar">
        <SearchBox class="mkw-grow" label="Search memory" value={query} change={setTyped} />
        <Filters choices={start.data?.choices} filters={filters} change={setFilters} />
      </div>
      <NoticeBar actions={actions} />
      {!found && <Pending answer={start.error ? start : answer} />}
      {found?.weak && (
        <p class="mkw-notice">Nothing here looks like an answer. These come closest.</p>
      )}
      {found?.rows.length === 0 && (
        <Empty>
          {found.notes[0] ??
            (query
              ? "No match."
              : Object.values(filters).some(Boolean) || start.data?.fixed.length
                ? "No record passes the filters."
                : "Nothing is stored yet.")}
        </Empty>
      )}
      <div aria-busy={answer.behind}>
        {found?.rows.map((row) => (
          <div class="mkw-hit" key={row.id}>
            <button
              class="mkw-item"
              aria-expanded={open === row.id}
              onClick={() => setOpen(open === row.id ? undefined : row.id)}
            >
              <span class="mkw-id">{row.id}</span>
              <Passage passage={row.passage} />
              {row.score !== undefined && <Bar value={row.score} scale={found.best!} />}
            </button>
            {open === row.id && (
              <Detail
                id={row.id}
                actions={actions}
                propose={propose}
                shown={row.passage.pieces.join("")}
              >
                {row.parts && <Parts parts={row.parts} />}
              </Detail>
            )}
          </div>
        ))}
      </div>
      {found && (
        <div class="mkw-foot mkw-bar">
          <span class="mkw-quiet mkw-grow">
            {[
              found.summary,
              ...(start.data?.fixed ?? []),
              ...(found.rows.length ? found.notes : []),
            ].join(" · ")}
          </span>
          <Pager paging={found.paging} go={setPage} />
        </div>
      )}
      {proposal && <Plan proposal={proposal} close={() => propose(undefined)} />}
    </div>
  );
}

export function Filters(props: {
  choices?: Start["choices"];
  filters: Record<string, string>;
  change: (filters: Record<string, string>) => void;
}) {
  const { choices = {}, filters, change } = props;
  return Object.entries(choices).map(([name, values]) => (
    <select
      aria-label={name}
      value={filters[name] ?? ""}
      onChange={(event) => change({ ...filters, [name]: event.currentTarget.value })}
    >
      <option value="">{name === "status" ? "Live" : `Any ${name}`}</option>
      {values.map(([value, label]) => (
        <option value={value}>{label}</option>
      ))}
    </select>
  ));
}

function Bar({ value, scale }: { value: number; scale: number }) {
  const width = scale > 0 ? Math.min(Math.abs(value) / scale, 1) * 100 : 0;
  return (
    <span class="mkw-score">
      <span>{value.toFixed(2)}</span>
      <span class="mkw-track">
        <span class={value < 0 ? "mkw-minus" : ""} style={{ width: `${width}%` }} />
      </span>
    </span>
  );
}

export function Parts({ parts }: { parts: Part[] }) {
  const scale = Math.max(...parts.map(([, value]) => Math.abs(value)));
  return (
    <section>
      <h4>Why it scored this</h4>
      <dl>
        {parts.map(([name, value, meaning]) => (
          <>
            <dt title={meaning}>{name}</dt>
            <dd>
              <Bar value={value} scale={scale} />
            </dd>
          </>
        ))}
      </dl>
    </section>
  );
}
