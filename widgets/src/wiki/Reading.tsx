/** A page, and what links to it. */
import { useEffect, useRef, useState } from "preact/hooks";
import { Escaped, Pager, type Paging, Passage, type Row } from "../shared/parts";
import { useQuery } from "../shared/store";

export interface PageData {
  id: string;
  title: string;
  facts: string;
  scope: string;
  revision: number;
  editable: boolean;
  html: string;
  warnings: string[];
}

interface Backlinks {
  rows: (Row & { title: string })[];
  paging: Paging;
}

export function Reading({ page, follow }: { page: PageData; follow: (target: string) => void }) {
  const [shown, setShown] = useState(0);
  const links = useQuery<Backlinks>("backlinks", { id: page.id, page: shown }).data;
  const article = useRef<HTMLElement>(null);
  // The link that led here is gone, and the keyboard should go on from the new page.
  const followFrom = (target: string) => {
    article.current
      ?.closest<HTMLElement>(".mkw-main")
      ?.querySelector("button")
      ?.focus({ preventScroll: true });
    follow(target);
  };
  useEffect(() => article.current?.scrollTo(0, 0), [page.id]);
  return (
    <article ref={article} class="mkw-pane mkw-page">
      <div class="mkw-quiet">{page.facts}</div>
      {page.warnings.map((warning) => (
        <p class="mkw-notice mkw-failed">⚠ {warning}</p>
      ))}
      <Escaped html={page.html} follow={followFrom} />
      {links && links.rows.length > 0 && (
        <section class="mkw-backlinks">
          <h4>Linked from</h4>
          {links.rows.map((row) => (
            <button class="mkw-item" onClick={() => followFrom(row.id)}>
              {row.type === "page" ? (
                <span class="mkw-link">{row.title || row.id}</span>
              ) : (
                <Passage passage={row.passage} />
              )}
            </button>
          ))}
          <Pager paging={links.paging} go={setShown} />
        </section>
      )}
    </article>
  );
}
