/** From the workspace into notebooks, and from a selection into memory. */
import type { JupyterFrontEnd } from "@jupyterlab/application";
import { Notification, showErrorMessage } from "@jupyterlab/apputils";
import type { CodeEditor } from "@jupyterlab/codeeditor";
import { type INotebookTracker, NotebookActions, type NotebookPanel } from "@jupyterlab/notebook";
import { connect, edits, isPage } from "../../widgets/src/workspace";
import { COMMANDS, type Workspace } from "./workspace";

export function addInsertCommand(
  app: JupyterFrontEnd,
  workspace: Workspace,
  tracker: INotebookTracker,
) {
  app.commands.addCommand(COMMANDS.insert, {
    async execute({ id }) {
      // There a new notebook opens in another browser tab, which is out of reach.
      if (!tracker.currentWidget && app.name === "Jupyter Notebook")
        return showErrorMessage(
          "No notebook is open here",
          "Insert it from a notebook's own page.",
        );
      const panel: NotebookPanel =
        tracker.currentWidget ??
        (await app.commands.execute("notebook:create-new", { kernelName: "memkernel" }));
      await panel.context.ready;
      const { content } = panel;
      const blank = content.activeCell?.model;
      if (blank?.type !== "code" || blank.sharedModel.getSource()) {
        NotebookActions.insertBelow(content);
        NotebookActions.changeCellType(content, "code");
      }
      // By id, so that the source holds no text; by path, since the notebook may have another store.
      const path = JSON.stringify(workspace.state.store!.path);
      const space = workspace.space ? `, space=${JSON.stringify(workspace.space)}` : "";
      const getter = isPage(String(id)) ? "page" : "get";
      const source = `import memkernel\nmemkernel.open(${path}${space}).${getter}(${JSON.stringify(id)})`;
      content.activeCell!.model.sharedModel.setSource(source);
      app.shell.activateById(panel.id);
      await panel.sessionContext.ready;
      if (panel.sessionContext.session?.kernel)
        await NotebookActions.run(content, panel.sessionContext);
    },
  });
}

export function addSelectionCommands(
  app: JupyterFrontEnd,
  workspace: Workspace,
  tracker: INotebookTracker,
  showSidebar: () => void,
) {
  // Opening the command palette moves the page's selection into the palette.
  let onPage = "";
  document.addEventListener("selectionchange", () => {
    if (!document.activeElement?.closest(".lm-CommandPalette, .lm-Menu"))
      onPage = String(document.getSelection() ?? "");
  });
  workspace.own.listen((erased) => erased && (onPage = ""));

  // An editor draws only the lines that are in view, so it is asked for its own selection.
  const selection = () => {
    const current = app.shell.currentWidget as { content?: { editor?: CodeEditor.IEditor } } | null;
    const editor =
      current === tracker.currentWidget ? tracker.activeCell?.editor : current?.content?.editor;
    const range = editor?.getSelection();
    const ends = range ? [range.start, range.end].map((end) => editor!.getOffsetAt(end)) : [0, 0];
    const edited = editor?.model.sharedModel.getSource().substring(ends[0], ends[1]) ?? "";
    return (edited.includes(onPage.split("\n")[0]) && edited ? edited : onPage).trim();
  };
  const isEnabled = () => !!workspace.state.store && !!selection();

  app.commands.addCommand(COMMANDS.remember, {
    // Others will read it there.
    label: () => `Remember the Selected Text${workspace.space ? ` in ${workspace.space}` : ""}`,
    isEnabled() {
      const place = workspace.state.store?.place;
      return isEnabled() && edits(place?.roles[place.space]);
    },
    async execute() {
      const panel = connect(workspace.channel("summary"));
      await panel.call<string>("remember", { text: selection() }).then(
        (said) => Notification.success(said, { autoClose: 4000 }),
        (error: Error) => showErrorMessage("It was not remembered", error.message),
      );
      panel.close();
    },
  });
  app.commands.addCommand(COMMANDS.recall, {
    label: "Recall the Selected Text",
    isEnabled,
    execute() {
      workspace.update({ query: selection().replace(/\s+/g, " ") });
      showSidebar();
    },
  });
}
