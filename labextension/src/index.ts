/** Wires the workspace into JupyterLab. The views themselves are in widgets/src. */
import {
  ILayoutRestorer,
  type JupyterFrontEnd,
  type JupyterFrontEndPlugin,
} from "@jupyterlab/application";
import { ICommandPalette, MainAreaWidget, WidgetTracker } from "@jupyterlab/apputils";
import { IDefaultFileBrowser } from "@jupyterlab/filebrowser";
import { IEditorTracker } from "@jupyterlab/fileeditor";
import { ILauncher } from "@jupyterlab/launcher";
import { INotebookTracker } from "@jupyterlab/notebook";
import { ISettingRegistry } from "@jupyterlab/settingregistry";
import { IStatusBar } from "@jupyterlab/statusbar";
import { type Section, SECTIONS } from "../../widgets/src/workspace";
import { addInsertCommand, addSelectionCommands } from "./notebooks";
import { addPlaybooks } from "./playbooks";
import { Socket } from "./socket";
import { addStoreCommands } from "./stores";
import { tabAnswers } from "./tabs";
import { memoryIcon, View } from "./views";
import { COMMANDS, SERVER, Workspace } from "./workspace";

const ID = "jupyter-memkernel:plugin";

function addConsole(app: JupyterFrontEnd, workspace: Workspace, restorer: ILayoutRestorer | null) {
  const tracker = new WidgetTracker<MainAreaWidget>({ namespace: "memkernel" });
  app.commands.addCommand(COMMANDS.console, {
    label: ({ section }) => (section ? `Memory Console: ${section}` : "Memory Console"),
    caption: "Browse, audit, import and forget, with no code and no kernel",
    icon: memoryIcon,
    execute({ section }) {
      if (section) workspace.update({ section: section as Section });
      let main = tracker.find(() => true);
      if (!main) {
        main = new MainAreaWidget({ content: new View("console", workspace) });
        main.toolbar.hide();
        const close = main.close.bind(main);
        main.close = () => void workspace.mayLeave().then((may) => may && close());
        main.id = "memkernel-console";
        Object.assign(main.title, { label: "Memory", icon: memoryIcon });
        tracker.add(main);
        // After the first section has had its answer.
        setTimeout(() => workspace.own.call("preload").catch(() => {}), 500);
        // Notebook 7 has room for one document in its main area.
        app.shell.add(main, app.name === "Jupyter Notebook" ? "right" : "main");
      }
      app.shell.activateById(main.id);
      return main;
    },
  });
  restorer?.restore(tracker, { command: COMMANDS.console, name: () => "console" });
}

const plugin: JupyterFrontEndPlugin<void> = {
  id: ID,
  description: "The Memory sidebar and console, and forgetting from open notebooks.",
  autoStart: true,
  requires: [INotebookTracker, ISettingRegistry],
  optional: [
    ILayoutRestorer,
    ICommandPalette,
    ILauncher,
    IStatusBar,
    IDefaultFileBrowser,
    IEditorTracker,
  ],
  activate(
    app: JupyterFrontEnd,
    notebooks: INotebookTracker,
    registry: ISettingRegistry,
    restorer: ILayoutRestorer | null,
    palette: ICommandPalette | null,
    launcher: ILauncher | null,
    statusBar: IStatusBar | null,
    browser: IDefaultFileBrowser | null,
    editors: IEditorTracker | null,
  ) {
    const socket = new Socket(
      app.serviceManager.serverSettings,
      tabAnswers(notebooks, editors, app.serviceManager.contents),
    );
    const workspace = new Workspace(app, socket);

    const sidebar = new View("sidebar", workspace);
    sidebar.id = "memkernel-sidebar";
    Object.assign(sidebar.title, { icon: memoryIcon, caption: "Memory" });
    app.shell.add(sidebar, "left", { rank: 250 });
    restorer?.add(sidebar, sidebar.id);
    const showSidebar = () => app.shell.activateById(sidebar.id);
    if (SERVER?.showSidebar) app.restored.then(showSidebar);

    addConsole(app, workspace, restorer);
    addStoreCommands(app, workspace, browser);
    addInsertCommand(app, workspace, notebooks);
    addSelectionCommands(app, workspace, notebooks, showSidebar);
    launcher?.add({ command: COMMANDS.console, category: "Memory", categoryRank: 10, rank: 0 });
    for (const command of [
      COMMANDS.console,
      COMMANDS.chooseStore,
      COMMANDS.remember,
      COMMANDS.recall,
    ])
      palette?.addItem({ command, category: "Memory" });
    for (const section of SECTIONS)
      palette?.addItem({ command: COMMANDS.console, args: { section }, category: "Memory" });
    socket.opened.connect(function once() {
      socket.opened.disconnect(once);
      addPlaybooks(app, workspace, browser, [launcher, palette]);
    });

    const due = new View("due", workspace);
    due.addClass("mkw-status");
    statusBar?.registerStatusItem(ID, { item: due, align: "right", rank: 5 });

    // Not awaited, which would hold up JupyterLab's start.
    registry.load(ID).then((settings) => {
      const apply = () => {
        workspace.configure(settings.composite as never);
        due.node.hidden = !settings.composite.showDue;
      };
      apply();
      settings.changed.connect(apply);
      if (SERVER) socket.connect();
    });
  },
};

export default plugin;
