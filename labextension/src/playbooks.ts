/** The playbooks, as templates in the launcher and the palette. */
import type { JupyterFrontEnd } from "@jupyterlab/application";
import type { ICommandPalette } from "@jupyterlab/apputils";
import { PathExt } from "@jupyterlab/coreutils";
import type { IDefaultFileBrowser } from "@jupyterlab/filebrowser";
import type { ILauncher } from "@jupyterlab/launcher";
import { notebookIcon } from "@jupyterlab/ui-components";
import { COMMANDS, type Workspace } from "./workspace";

interface Playbook {
  name: string;
  title: string;
  summary: string;
}

export async function addPlaybooks(
  app: JupyterFrontEnd,
  workspace: Workspace,
  browser: IDefaultFileBrowser | null,
  lists: (ILauncher | ICommandPalette | null)[],
) {
  const playbooks = await workspace.own.call<Playbook[]>("playbooks");
  const named = (name: unknown) => playbooks.find((own) => own.name === name);
  const { contents } = app.serviceManager;
  app.commands.addCommand(COMMANDS.playbook, {
    label: ({ name }) => named(name)?.title ?? "Playbook",
    caption: ({ name }) => named(name)?.summary ?? "",
    icon: notebookIcon,
    async execute({ name, cwd }) {
      const folder = (cwd as string | undefined) ?? browser?.model.path ?? "";
      const store = (workspace.isElsewhere && workspace.state.store?.path) || null;
      const content = await workspace.own.call("playbook", { name, store, space: workspace.space });
      const listed: { name: string }[] = (await contents.get(folder)).content;
      const taken = new Set(listed.map((file) => file.name.toLowerCase()));
      let file = `${name}.ipynb`;
      for (let n = 2; taken.has(file); n++) file = `${name}-${n}.ipynb`;
      const path = PathExt.join(folder, file);
      await contents.save(path, { type: "notebook", format: "json", content });
      return app.commands.execute("docmanager:open", { path });
    },
  });
  playbooks.forEach(({ name }, rank) => {
    const item = { command: COMMANDS.playbook, args: { name }, category: "Memory", rank: rank + 1 };
    for (const list of lists) if (list) "add" in list ? list.add(item) : list.addItem(item);
  });
}
