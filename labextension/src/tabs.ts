/** The open notebooks, as a forget reads and edits them. It finds the matches; this only obeys. */
import type { ICellModel, ICodeCellModel } from "@jupyterlab/cells";
import type { IEditorTracker } from "@jupyterlab/fileeditor";
import type { INotebookModel, INotebookTracker } from "@jupyterlab/notebook";
import type { Contents } from "@jupyterlab/services";
import { JSONExt, type PartialJSONValue } from "@lumino/coreutils";
import { editModels, readModels } from "./models";

type Fields = Record<string, any>;

interface Edit {
  /** Without one, it is of the notebook's own metadata or widgets, or of its whole text in an editor. */
  cell?: string;
  /** A number is the place of an output. */
  field: "source" | "metadata" | "attachments" | "text" | "models" | number;
  before: PartialJSONValue;
  after: any;
}

const PICTURE = /^image\/(?!svg)|^application\/pdf/;

function snapshot(cell: ICellModel): Fields {
  const saved: Fields = JSON.parse(JSON.stringify(cell.toJSON()));
  for (const { data = {} } of saved.outputs ?? [])
    for (const type of Object.keys(data)) if (PICTURE.test(type)) data[type] = "";
  // A notebook of an older format is saved without ids.
  return { ...saved, id: cell.id };
}

function change(cell: ICellModel, { field, after }: Edit) {
  if (typeof field === "number") (cell as ICodeCellModel).outputs.set(field, after);
  else if (field === "source") cell.sharedModel.setSource(after);
  else if (field === "metadata") cell.sharedModel.setMetadata(after);
  else (cell as ICellModel & Fields).attachments.fromJSON(after);
}

/** A value that has changed since it was read is left, and the forget reads it again. */
function editNotebook(model: INotebookModel, edits: Edit[]) {
  const cells = new Map([...model.cells].map((cell) => [cell.id, cell]));
  for (const edit of edits) {
    const { field, before, after } = edit;
    if (!edit.cell && field === "metadata" && JSONExt.deepEqual(model.metadata, before))
      model.sharedModel.setMetadata(after);
    const cell = cells.get(edit.cell!);
    const now = cell && snapshot(cell);
    const value = typeof field === "number" ? now?.outputs[field] : now?.[field];
    if (value !== undefined && JSONExt.deepEqual(value, before)) change(cell!, edit);
  }
}

export function tabAnswers(
  notebooks: INotebookTracker,
  editors: IEditorTracker | null,
  contents: Contents.IManager,
) {
  const open = () => {
    const asText = editors?.filter(({ context }) => /\.ipynb$/i.test(context.path)) ?? [];
    const widgets = [...notebooks.filter(() => true), ...asText];
    // Several views of one notebook share its context.
    const distinct = new Map(widgets.map((widget) => [widget.context, widget]));
    return [...distinct.values()].filter(({ context }) => context.isReady);
  };
  const at = (tab: string) => {
    const { context } = open().find((widget) => widget.id === tab)!;
    const panel = notebooks.find((widget) => widget.context === context);
    return { context, panel, notebook: "cells" in context.model ? context.model : undefined };
  };
  return {
    list: () =>
      open().map(({ id, context: { path, sessionContext, model } }) => [
        id,
        path,
        sessionContext.session?.kernel?.id ?? null,
        model.dirty,
      ]),

    async read({ tab }: { tab: string }) {
      const { context, panel, notebook } = at(tab);
      if (!notebook) return context.model.toString();
      const models = await readModels(panel!);
      return { cells: [...notebook.cells].map(snapshot), metadata: notebook.metadata, models };
    },

    async edit({ tab, edits }: { tab: string; edits: Edit[] }) {
      const { context, panel, notebook } = at(tab);
      for (const { field, before, after } of edits)
        if (field === "models") await editModels(panel!, before as Fields, after);
      if (notebook) editNotebook(notebook, edits);
      else if (context.model.toString() === edits[0].before)
        context.model.fromString(edits[0].after);
    },

    /** A file that has changed behind its tab, or has gone, is not the tab's to overwrite. */
    async save({ tab }: { tab: string }) {
      const { context } = at(tab);
      const file = await contents.get(context.path, { content: false, hash: true }).catch(() => {});
      const known = context.contentsModel;
      const same = known?.hash
        ? file?.hash === known.hash
        : file?.last_modified === known?.last_modified;
      if (!file?.writable || !same) return false;
      await context.save();
      return true;
    },

    async reload({ tab }: { tab: string }) {
      const { context } = at(tab);
      if (await contents.get(context.path, { content: false }).catch(() => {}))
        await context.revert();
    },

    /** Undo would bring back the text, or a deleted cell that held it. */
    dropUndo({ tab }: { tab: string }) {
      const { context, notebook } = at(tab);
      context.model.sharedModel.clearUndoHistory();
      for (const cell of notebook?.cells ?? []) cell.sharedModel.clearUndoHistory();
    },
  };
}
