/** What JupyterLab offers the views that run in its workspace. A widget has no host. */
import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { Channel } from "./channel";

export type Section =
  "Overview" | "Memories" | "Graph" | "Wiki" | "Commitments" | "Audit" | "Import" | "Receipts";

export type Selector = { ids: string[] } | { phrase: string[] } | { proposal: string };

export interface HostState {
  store?: { path: string; name: string };
  /** Why no store is open. */
  problem?: string;
  /** The server is out of reach, and is being tried again. */
  lost?: boolean;
  section: Section;
  query: string;
  recent: number;
}

export interface Host {
  readonly state: HostState;
  subscribe(listener: () => void): () => void;
  update(changes: Partial<HostState>): void;
  /** A line to a new panel of this kind, which ends when nothing listens any more. */
  channel(kind: string, options?: object): Channel;
  show(section: Section): void;
  chooseStore(): void;
  insert(id: string): void;
  forget(selector: Selector): void;
  openTour(): void;
}

export const HostContext = createContext<Host | undefined>(undefined);
export const useHost = () => useContext(HostContext);
