/** The live ipywidgets of a notebook. A save can copy their state into its metadata. */
import type { NotebookPanel } from "@jupyterlab/notebook";
import { JSONExt } from "@lumino/coreutils";

const VIEW = "application/vnd.jupyter.widget-view+json";
// A widget's code and its pictures hold no memory, and can be large.
const LEFT_OUT = /^(_esm|_css|buffers|image\/(?!svg).*|application\/pdf)$/;

/** For each model's id, its attributes. */
export type States = Record<string, Record<string, any>>;

/** The widget manager offers itself to its renderers alone. */
async function managerOf({ content: { rendermime } }: NotebookPanel) {
  if (!rendermime.getFactory(VIEW)) return;
  const renderer: any = rendermime.createRenderer(VIEW);
  // It is never settled in a notebook that has no manager yet.
  const manager = await Promise.race([renderer._manager?.promise, Promise.resolve()]);
  renderer.dispose();
  return manager;
}

export async function readModels(panel: NotebookPanel): Promise<States> {
  const saved = (await managerOf(panel))?.get_state_sync({ drop_defaults: true }).state ?? {};
  const states = Object.fromEntries(Object.keys(saved).map((id) => [id, saved[id].state]));
  return JSON.parse(JSON.stringify(states, (name, value) => (LEFT_OUT.test(name) ? "" : value)));
}

/** Only the strings that differ are replaced, since what was read lacks the pictures. */
function patched(now: any, before: any, after: any): any {
  if (JSONExt.deepEqual(before, after) || now == null) return now;
  if (typeof before === "string") return now === before ? after : now;
  const copy = Array.isArray(now) ? [...now] : { ...now };
  for (const name of Object.keys(before))
    copy[name] = patched(now[name], before[name], after[name]);
  return copy;
}

export async function editModels(panel: NotebookPanel, before: States, after: States) {
  const manager = await managerOf(panel);
  for (const id of Object.keys(before)) {
    if (JSONExt.deepEqual(before[id], after[id]) || !manager?.has_model(id)) continue;
    const model = await manager.get_model(id);
    for (const name of Object.keys(before[id]))
      model.set(name, patched(model.get(name), before[id][name], after[id][name]));
    model.save_changes();
  }
}
