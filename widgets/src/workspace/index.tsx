/** What the JupyterLab extension takes from here. */
import { type ComponentChild, render } from "preact";
import { useErased } from "../shared/store";
import "../shared/shared.css";
import { Forgetting } from "../forgetting/Forgetting";
import { type Host, HostContext, type Selector } from "../shared/host";
import { Console } from "./Console";
import { DueCount } from "./DueCount";
import { Pane } from "./frame";
import { Sidebar } from "./Sidebar";
import "./workspace.css";
import "./sidebar.css";
import "./console.css";

export { SECTIONS } from "./Console";
export { type Channel, connect, type Message } from "../shared/channel";
export { edits, isPage, PERSONAL, type Place } from "../shared/place";
export type { Refusal } from "../shared/store";
export type { Host, HostState, Section, Selector } from "../shared/host";

const VIEWS = { sidebar: Sidebar, console: Console, due: DueCount };
export type ViewName = keyof typeof VIEWS;

function draw(content: ComponentChild, node: HTMLElement, host: Host) {
  node.classList.add("mk", "mkw-host", "tex2jax_ignore", "mathjax_ignore");
  render(<HostContext.Provider value={host}>{content}</HostContext.Provider>, node);
  return () => render(null, node);
}

/** Returns the function that takes the view away. */
export function mount(name: ViewName, node: HTMLElement, host: Host) {
  const View = VIEWS[name];
  return draw(<View />, node, host);
}

/** A forget's plan, over the whole window. */
export function showForget(selector: Selector, host: Host) {
  const dialog = document.body.appendChild(document.createElement("dialog"));
  dialog.className = "mkw-modal jp-ThemedContainer";
  dialog.ariaLabel = "Forget";
  dialog.dataset.lmSuppressShortcuts = "true";
  const options: Record<string, unknown> = { ...selector };
  // They are sent again after a lost connection, which must not outlast the forget.
  const Guard = () => (useErased(() => delete options.phrase), null);
  const remove = draw(
    <Pane kind="forget" options={options}>
      <Guard />
      <button class="mkw-flat mkw-shut" aria-label="Close" onClick={() => dialog.close()}>
        ✕
      </button>
      <Forgetting />
    </Pane>,
    dialog,
    host,
  );
  // The button that opened it may go with the record.
  const from = document.activeElement?.closest<HTMLElement>(".mkw-host");
  dialog.onclose = () => {
    remove();
    dialog.remove();
    if (document.activeElement === document.body) from?.focus();
  };
  dialog.showModal();
}
