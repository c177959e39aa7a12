/** The open notebooks, as a forget reads and edits them. It finds the matches; this only obeys. */
import type { ICellModel, ICodeCellModel } from "@jupyterlab/cells";
import type { INotebookTracker, NotebookPanel } from "@jupyterlab/notebook";
import { JSONExt, type PartialJSONValue } from "@lumino/coreutils";

type Fields = Record<string, any>;

interface Edit {
  /** Without one, it is of the notebook's own metadata. */
  cell?: string;
  /** A number is the place of an output. */
  field: "source" | "metadata" | "attachments" | number;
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

export function tabAnswers(tracker: INotebookTracker) {
  const ready = () => tracker.filter((panel) => panel.context.isReady);
  const at = (path: string): NotebookPanel => ready().find((own) => own.context.path === path)!;
  return {
    list: () =>
      // Several views of one notebook share its model.
      [...new Set(ready().map((panel) => panel.context))].map((context) => [
        context.path,
        context.sessionContext.session?.kernel?.id ?? null,
        context.model.dirty,
      ]),

    read({ path }: { path: string }) {
      const { cells, metadata } = at(path).model!;
      return { cells: [...cells].map(snapshot), metadata };
    },

    /** A value that has changed since it was read is left, and the forget reads it again. */
    edit({ path, edits }: { path: string; edits: Edit[] }) {
      const model = at(path).model!;
      const cells = new Map([...model.cells].map((cell) => [cell.id, cell]));
      for (const edit of edits) {
        const { field, before, after } = edit;
        if (!edit.cell && JSONExt.deepEqual(model.metadata, before))
          model.sharedModel.setMetadata(after);
        const cell = cells.get(edit.cell!);
        const now = cell && snapshot(cell);
        const value = typeof field === "number" ? now?.outputs[field] : now?.[field];
        if (value !== undefined && JSONExt.deepEqual(value, before)) change(cell!, edit);
      }
    },

    async settle({ path, how }: { path: string; how: "save" | "reload" | "keep" }) {
      const { context, model } = at(path);
      if (how === "save") await context.save();
      if (how === "reload") await context.revert();
      // Undo would bring back the text, or a deleted cell that held it.
      model!.sharedModel.clearUndoHistory();
      for (const cell of model!.cells) cell.sharedModel.clearUndoHistory();
    },
  };
}
