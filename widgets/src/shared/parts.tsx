/** Small pieces that every view uses. */
import type { ComponentChildren, Ref } from "preact";
import { useEffect, useLayoutEffect, useRef } from "preact/hooks";
import type { Actions, Answer } from "./store";

export interface PassageData {
  pieces: string[];
  badges: string[];
  detail: string;
}

export interface Row {
  id: string;
  type: string;
  passage: PassageData;
}

export interface Paging {
  page: number;
  size: number;
  total: number;
  /** There is more than `total`, and nobody has counted it. */
  open?: boolean;
}

export const count = (n: number, noun: string) =>
  `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;

export function Passage({ passage }: { passage: PassageData }) {
  return (
    <span class="mkw-passage">
      <span class="mkw-text">
        {passage.badges.map((badge) => (
          <span class="mkw-badge">{badge}</span>
        ))}
        {passage.pieces.map((piece, n) => (n % 2 ? <mark>{piece}</mark> : piece))}
      </span>
      {passage.detail && <span class="mkw-quiet">{passage.detail}</span>}
    </span>
  );
}

/** Only for HTML that Python's views made, in which every stored string is escaped. */
export function Escaped({ html, follow }: { html: string; follow?: (target: string) => void }) {
  const activate = (event: Event) => {
    const target = (event.target as Element).closest<HTMLElement>("[data-target]")?.dataset.target;
    if (!target || !follow) return;
    // Otherwise the same Enter would press whatever takes the focus next.
    event.preventDefault();
    follow(target);
  };
  return (
    <div
      class="mk-document"
      onClick={activate}
      onKeyDown={(event) => event.key === "Enter" && activate(event)}
      dangerouslySetInnerHTML={{ __html: html }}
    />
  );
}

interface SearchProps {
  label: string;
  placeholder?: string;
  value: string | undefined;
  change: (value: string) => void;
  class?: string;
  box?: Ref<HTMLInputElement>;
  onFocus?: () => void;
}

export function SearchBox({ label, placeholder = label, change, box, ...rest }: SearchProps) {
  return (
    <input
      {...rest}
      ref={box}
      type="search"
      aria-label={label}
      placeholder={placeholder}
      onInput={(event) => change(event.currentTarget.value)}
    />
  );
}

export function Pager({ paging, go }: { paging: Paging; go: (page: number) => void }) {
  const { page, size, total, open } = paging;
  if (total <= size) return null;
  const last = Math.min((page + 1) * size, total);
  const range = `${(page * size + 1).toLocaleString("en")}–${last.toLocaleString("en")}`;
  // Not `disabled`, which would drop the keyboard's focus on the last page.
  const step = (label: string, sign: string, to: number, off: boolean) => (
    <button class="mkw-flat" aria-label={label} aria-disabled={off} onClick={() => off || go(to)}>
      {sign}
    </button>
  );
  return (
    <nav class="mkw-pager">
      {step("Previous page", "‹", page - 1, page === 0)}
      <span class="mkw-quiet">{open ? range : `${range} of ${total.toLocaleString("en")}`}</span>
      {step("Next page", "›", page + 1, last >= total)}
    </nav>
  );
}

export function NoticeBar({ actions: { notice, say } }: { actions: Actions }) {
  return (
    <div role="status">
      {notice && (
        <p class={notice.failed ? "mkw-notice mkw-failed" : "mkw-notice"}>
          <span>{notice.text}</span>
          {notice.undo && <button onClick={notice.undo}>Undo</button>}
          <button class="mkw-flat" aria-label="Dismiss" onClick={() => say(undefined)}>
            ✕
          </button>
        </p>
      )}
    </div>
  );
}

export function Empty({ children }: { children: ComponentChildren }) {
  return <div class="mkw-empty">{children}</div>;
}

/** What stands in for an answer that has not come, or that is an error. */
export function Pending({ answer }: { answer: Answer<unknown> }) {
  if (!answer.error) return <Empty>Loading…</Empty>;
  return (
    <p role="alert" class="mkw-notice mkw-failed">
      {answer.error}
    </p>
  );
}

/** A ref whose element takes the focus as it appears, and gives it back as it goes. */
export function useFocus<T extends HTMLElement>() {
  const ref = useRef<T>(null);
  const before = useRef<HTMLElement | null>(null);
  // An ordinary effect waits for a paint, and keys typed before that would be lost.
  useLayoutEffect(() => {
    before.current = document.activeElement as HTMLElement | null;
    ref.current?.focus({ preventScroll: true });
  }, []);
  const giveBack = () => {
    if (document.activeElement === document.body) before.current?.focus({ preventScroll: true });
  };
  useEffect(() => giveBack, []);
  return ref;
}

export function onEscape(close: () => void) {
  return (event: KeyboardEvent) => {
    if (event.key !== "Escape") return;
    event.stopPropagation();
    close();
  };
}

/** A key handler with which the up and down arrows move among the elements that match. */
export function arrowsAmong(selector: string) {
  return (event: KeyboardEvent) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const all = [...(event.currentTarget as Element).querySelectorAll<HTMLElement>(selector)];
    const at = all.indexOf(event.target as HTMLElement);
    if (!step || at < 0) return;
    event.preventDefault();
    all[at + step]?.focus();
  };
}

export const submitting = (handler: () => void) => (event: Event) => {
  event.preventDefault();
  handler();
};
