/** Pages by folder, or those that a search finds. */
import { useState } from "preact/hooks";
import {
  arrowsAmong,
  Empty,
  Pager,
  type Paging,
  Passage,
  type PassageData,
  Pending,
  SearchBox,
} from "../shared/parts";
import { useMayEdit } from "../shared/place";
import { useErased, useQuery } from "../shared/store";

interface Entry {
  title: string;
  id?: string;
  folder?: string;
  count?: number;
  passage?: PassageData;
}

interface Place {
  current?: string;
  open: (id: string) => void;
}

// In a wiki of more pages than this, folders start closed.
const FEW_PAGES = 40;

export function Tree({ create, ...place }: Place & { create: () => void }) {
  const mayEdit = useMayEdit()();
  const [query, setQuery] = useState("");
  useErased(() => setQuery(""));
  const found = useQuery<Entry[]>("search", query.trim() ? { query } : null);
  return (
    <nav class="mkw-tree" aria-label="Pages" onKeyDown={arrowsAmong("input, .mkw-item")}>
      <div class="mkw-head mkw-bar">
        <SearchBox label="Search pages" placeholder="Search" value={query} change={setQuery} />
        {mayEdit && (
          <button aria-label="New page" title="New page" onClick={create}>
            +
          </button>
        )}
      </div>
      <div class="mkw-pane">
        {!query.trim() ? (
          <Level path={[]} {...place} />
        ) : !found.data ? (
          <Pending answer={found} />
        ) : found.data.length ? (
          found.data.map((entry) => <Leaf key={entry.id} entry={entry} {...place} />)
        ) : (
          <Empty>No page matches.</Empty>
        )}
      </div>
    </nav>
  );
}

function Level({ path, ...place }: Place & { path: string[] }) {
  const [page, setPage] = useState(0);
  const { data } = useQuery<{ entries: Entry[]; paging: Paging; pages: number }>("folder", {
    path,
    page,
  });
  if (!data) return null;
  return (
    <div class="mkw-level">
      {data.entries.map((entry) =>
        entry.id ? (
          <Leaf key={entry.id} entry={entry} {...place} />
        ) : (
          <Folder
            key={`/${entry.folder}`}
            entry={entry}
            path={[...path, entry.folder!]}
            few={data.pages <= FEW_PAGES}
            {...place}
          />
        ),
      )}
      <Pager paging={data.paging} go={setPage} />
    </div>
  );
}

function Folder({
  entry,
  path,
  few,
  ...place
}: Place & { entry: Entry; path: string[]; few: boolean }) {
  const [expanded, setExpanded] = useState(few);
  return (
    <>
      <button
        class="mkw-item mkw-folder"
        aria-expanded={expanded}
        onClick={() => setExpanded(!expanded)}
      >
        <span class="mkw-passage mkw-text">{entry.title}</span>
        <span>{entry.count!.toLocaleString("en")}</span>
      </button>
      {expanded && <Level path={path} {...place} />}
    </>
  );
}

function Leaf({ entry, current, open }: Place & { entry: Entry }) {
  return (
    <button
      class="mkw-item mkw-leaf"
      aria-current={entry.id === current}
      onClick={() => open(entry.id!)}
    >
      <span class="mkw-text">{entry.title}</span>
      {entry.passage && <Passage passage={entry.passage} />}
    </button>
  );
}
