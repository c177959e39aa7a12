/** What JupyterLab offers the views that run in its workspace. A widget has no host. */
import { createContext } from "preact";
import { useContext, useLayoutEffect } from "preact/hooks";
import type { Channel } from "./channel";
import type { Place } from "./place";

export type Section =
  | "Overview"
  | "Memories"
  | "Graph"
  | "Wiki"
  | "Commitments"
  | "Audit"
  | "Reflect"
  | "Import"
  | "Receipts"
  | "Spaces";

export type Selector =
  { ids: string[] } | { phrase: string[]; block: boolean } | { proposal: string };

export interface HostState {
  store?: { path: string; name: string; place: Place };
  /** The chosen space is gone, or the user is no longer in it. */
  barred?: boolean;
  /** The store's own server is out of reach. */
  away?: boolean;
  /** Why no store is open. */
  problem?: string;
  /** The server is out of reach, and is being tried again. */
  lost?: boolean;
  section: Section;
  query: string;
  recent: number;
  /** The type of record that the table was last asked to show. */
  wanted?: { type: string };
}

export interface Host {
  readonly state: HostState;
  subscribe(listener: () => void): () => void;
  update(changes: Partial<HostState>): void;
  /** A line to a new panel of this kind, which ends when nothing listens any more. */
  channel(kind: string, options?: object): Channel;
  show(section: Section, type?: string): void;
  /** What closing the console or switching store would cost, a sentence each. */
  readonly stakes: Set<string>;
  chooseStore(): void;
  /** Shows this space of the store. */
  enter(space: string): void;
  insert(id: string): void;
  forget(selector: Selector): void;
  openTour(): void;
}

export const HostContext = createContext<Host | undefined>(undefined);
export const useHost = () => useContext(HostContext);

/** While `now` holds, the host asks before it takes the view away. */
export function useStake(now: boolean, loss: string) {
  const host = useHost();
  useLayoutEffect(() => {
    if (!now) return;
    host?.stakes.add(loss);
    return () => void host?.stakes.delete(loss);
  }, [now]);
}
