/** The state that the sidebar, the console and the status bar share, and the store that they show. */
import type { JupyterFrontEnd } from "@jupyterlab/application";
import { Dialog, showDialog, showErrorMessage } from "@jupyterlab/apputils";
import { PageConfig } from "@jupyterlab/coreutils";
import { Signal } from "@lumino/signaling";
import {
  connect,
  type Host,
  type HostState,
  PERSONAL,
  type Place,
  type Refusal,
  type Section,
  type Selector,
  showForget,
} from "../../widgets/src/workspace";
import type { Socket } from "./socket";

export const COMMANDS = {
  console: "memkernel:console",
  chooseStore: "memkernel:choose-store",
  openFile: "memkernel:open-file",
  insert: "memkernel:insert",
  remember: "memkernel:remember",
  recall: "memkernel:recall",
  playbook: "memkernel:playbook",
};

/** What the server was started with. Nothing, if its half of the extension is not running. */
export const SERVER: { store: string; showSidebar: boolean } | null = JSON.parse(
  PageConfig.getOption("memkernel") || "null",
);

// A choice lasts for this browser tab, and only while the server is on the same store and folder.
const CHOICE = `memkernel:${PageConfig.getBaseUrl()}:${PageConfig.getOption("serverRoot")}:${SERVER?.store}`;
const SPACE = `${CHOICE}:space`;
const RETRY = 3000;
const NO_SERVER =
  "memkernel is not running in this Jupyter server. Restart the server, or run: " +
  "jupyter server extension enable memkernel.server";

interface Opened {
  path: string;
  name: string;
  place: Place;
  stylesheet: string;
}

export class Workspace implements Host {
  state: HostState = { section: "Overview", query: "", recent: 10 };
  /** The calls that are no view's. */
  readonly own;
  readonly stakes = new Set<string>();
  private changed = new Signal<this, void>(this);
  private settings = { store: "", embedder: "default" };
  private connected = false;
  /** The store that the worker has open for this window, even while its space is barred. */
  private opened?: HostState["store"];
  private retry?: number;
  private style = document.head.appendChild(document.createElement("style"));

  constructor(
    private app: JupyterFrontEnd,
    private socket: Socket,
  ) {
    this.own = connect(socket.channel());
    this.own.listen(() => this.locate());
    window.addEventListener("beforeunload", (event) => this.stakes.size && event.preventDefault());
    if (!SERVER) this.update({ problem: NO_SERVER, lost: true });
    socket.opened.connect(async () => {
      this.connected = true;
      const again = !!this.state.store;
      await this.reopen();
      // Something may have been forgotten meanwhile.
      if (again) socket.tell({ changed: true, erased: true });
    });
    socket.closed.connect(() => {
      this.connected = false;
      this.update({
        lost: true,
        problem: "The Jupyter server is out of reach, or refused access.",
      });
    });
  }

  /** Whether the store is another than the one that a kernel opens unasked. */
  get isElsewhere() {
    return this.wanted !== SERVER?.store;
  }

  /** The space that was chosen, unless that is the user's own. */
  get space() {
    return sessionStorage.getItem(SPACE);
  }

  private get wanted() {
    return sessionStorage.getItem(CHOICE) ?? (SERVER?.store || this.settings.store);
  }

  configure({ store, embedder, recent }: typeof this.settings & { recent: number }) {
    const differs = store !== this.settings.store || embedder !== this.settings.embedder;
    // Changing the setting is a choice too, and outranks the store that the server was started on.
    if (store !== this.settings.store && this.connected) {
      if (store) sessionStorage.setItem(CHOICE, store);
      else sessionStorage.removeItem(CHOICE);
      sessionStorage.removeItem(SPACE);
    }
    this.settings = { store, embedder };
    this.update({ recent });
    if (!differs || !this.connected) return;
    // The views' panels belong to the store as it was opened.
    this.opened = undefined;
    this.update({ store: undefined, problem: undefined });
    this.reopen();
  }

  /** Rejects with the reason, and leaves the present store open, if this one cannot be. */
  async choose(path: string, create: boolean) {
    if (!(await this.mayLeave())) return;
    await this.open(path, create, null);
    sessionStorage.setItem(CHOICE, this.state.store!.path);
    this.update({ query: "", wanted: undefined });
  }

  async enter(space: string) {
    if (!(await this.mayLeave())) return;
    await this.open(this.wanted, false, space === PERSONAL ? null : space).then(
      () => this.update({ query: "", wanted: undefined }),
      (error: Error) => showErrorMessage("Cannot open the space", error.message),
    );
  }

  /** Asks first, if taking the views away would lose something. */
  async mayLeave() {
    if (!this.stakes.size) return true;
    const { button } = await showDialog({
      title: "Leave the Memory console's work?",
      body: [...this.stakes].join(" "),
      buttons: [Dialog.cancelButton({ label: "Stay" }), Dialog.warnButton({ label: "Leave" })],
      defaultButton: 0,
    });
    return button.accept;
  }

  private reopen() {
    return this.open(this.wanted, false, this.space).catch((error: Refusal) => {
      this.opened = undefined;
      const barred = !!this.space && error.kind === "NotFound";
      this.update({ store: undefined, problem: error.message, lost: !this.connected, barred });
      clearTimeout(this.retry);
      if (error.kind === "Unreachable") this.retry = window.setTimeout(() => this.reopen(), RETRY);
    });
  }

  private async open(path: string, create: boolean, space: string | null) {
    const { embedder } = this.settings;
    const given = { path, create, embedder, space };
    const { stylesheet, ...store } = await this.own.call<Opened>("open", given);
    clearTimeout(this.retry);
    if (space) sessionStorage.setItem(SPACE, space);
    else sessionStorage.removeItem(SPACE);
    this.style.textContent = stylesheet;
    this.display(store);
  }

  private display(store: HostState["store"]) {
    this.opened = store;
    this.update({ store, problem: undefined, lost: false, barred: false, away: false });
  }

  /** After any change, since it may have been to a role, or to the server's being there. */
  private async locate() {
    try {
      const place = await this.own.call<Place | null>("place");
      const { store, away } = this.state;
      const same = !away && JSON.stringify(place) === JSON.stringify(store?.place);
      if (place && this.opened && !same) this.display({ ...this.opened, place });
    } catch (error) {
      const { kind, message } = error as Refusal;
      if (kind === "Unreachable") this.update({ away: true });
      if (kind === "Denied")
        this.update({ store: undefined, problem: message, barred: !!this.space });
    }
  }

  subscribe(listener: () => void) {
    this.changed.connect(listener);
    return () => void this.changed.disconnect(listener);
  }

  update(changes: Partial<HostState>) {
    this.state = { ...this.state, ...changes };
    this.changed.emit();
  }

  channel = (kind: string, options?: object) => this.socket.channel(kind, options);
  forget = (selector: Selector) => showForget(selector, this);
  show = (section: Section, type?: string) => {
    if (type && section === "Memories") this.update({ wanted: { type } });
    this.app.commands.execute(COMMANDS.console, { section });
  };
  insert = (id: string) => void this.app.commands.execute(COMMANDS.insert, { id });
  chooseStore = () => void this.app.commands.execute(COMMANDS.chooseStore);
  openTour = () => void this.app.commands.execute(COMMANDS.playbook, { name: "tour" });
}
