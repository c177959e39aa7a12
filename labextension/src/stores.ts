/** Switching to another store. */
import type { JupyterFrontEnd } from "@jupyterlab/application";
import { Dialog, showDialog, showErrorMessage } from "@jupyterlab/apputils";
import type { IDefaultFileBrowser } from "@jupyterlab/filebrowser";
import { Widget } from "@lumino/widgets";
import { memoryIcon } from "./views";
import { COMMANDS, type Workspace } from "./workspace";

class StoreForm extends Widget {
  private path = document.createElement("input");
  private create = Object.assign(document.createElement("input"), { type: "checkbox" });

  constructor(path: string, problem: string) {
    super();
    const line = (tag: string, ...parts: (Node | string)[]) => {
      const element = this.node.appendChild(document.createElement(tag));
      element.append(...parts);
      return element;
    };
    this.addClass("mkw-store-form");
    this.path.value = path;
    this.path.autocomplete = "off";
    this.path.className = "jp-mod-styled";
    line(
      "label",
      "A path, from JupyterLab's folder, or a team's postgresql:// URL, with its password in " +
        "~/.pgpass. Leave it empty for your default store.",
      this.path,
    );
    line("label", this.create, " Make a new store if there is none");
    if (problem) line("p", problem).role = "alert";
  }

  getValue() {
    return { path: this.path.value, create: this.create.checked };
  }
}

export function addStoreCommands(
  app: JupyterFrontEnd,
  workspace: Workspace,
  browser: IDefaultFileBrowser | null,
) {
  const ask = async (path: string, problem = ""): Promise<void> => {
    const { value } = await showDialog({
      title: "Open a memory store",
      body: new StoreForm(path, problem),
      focusNodeSelector: "input",
      buttons: [Dialog.cancelButton(), Dialog.okButton({ label: "Open" })],
    });
    if (!value) return;
    await workspace
      .choose(value.path, value.create)
      .catch((error: Error) => ask(value.path, error.message));
  };
  app.commands.addCommand(COMMANDS.chooseStore, {
    label: "Open a Memory Store…",
    execute: () => ask(workspace.state.store?.path ?? ""),
  });

  const selected = () => browser?.selectedItems().next().value?.path as string | undefined;
  app.commands.addCommand(COMMANDS.openFile, {
    label: "Open as Memory Store",
    icon: memoryIcon,
    isVisible: () => /\.(db|sqlite3?)$/i.test(selected() ?? ""),
    execute: () =>
      workspace.choose(`./${selected()}`, false).then(
        () => workspace.show("Overview"),
        (error: Error) => showErrorMessage("Cannot open the store", error.message),
      ),
  });
  app.contextMenu.addItem({ command: COMMANDS.openFile, selector: ".jp-DirListing-item", rank: 2 });
}
