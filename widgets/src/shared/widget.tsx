/** Runs a view as an anywidget, over the widget's custom messages. */
import { type ComponentType, render } from "preact";
import { Refusal, type Store, StoreContext } from "./store";
import "./shared.css";

interface Message {
  id?: string;
  result?: unknown;
  error?: string;
  kind?: string;
  changed?: boolean;
  erased?: boolean;
}

interface Model {
  get(name: "still"): string;
  send(message: object): void;
  on(event: string, handler: (message: Message) => void): void;
  off(event: string, handler: (message: Message) => void): void;
}

function connect(model: Model, el: HTMLElement, answered: () => void) {
  const waiting = new Map<string, (message: Message) => void>();
  const listeners = new Set<(erased: boolean) => void>();
  const tell = (erased: boolean) => [...listeners].forEach((listener) => listener(erased));
  // A view that is out of sight waits to catch up, except on what was forgotten.
  let visible = true;
  let missed = false;
  const observer = new IntersectionObserver((entries) => {
    visible = entries.at(-1)!.isIntersecting;
    if (visible && missed) tell((missed = false));
  });
  observer.observe(el);

  const receive = (message: Message) => {
    if (!message.changed) waiting.get(message.id!)?.(message);
    else if (message.erased || visible) tell(message.erased!);
    else missed = true;
  };
  model.on("msg:custom", receive);

  const store: Store = {
    call: <T,>(method: string, args = {}) =>
      new Promise<T>((resolve, reject) => {
        // Every view of one widget hears every reply.
        const id = crypto.getRandomValues(new Uint32Array(2)).join("-");
        waiting.set(id, ({ result, error, kind }) => {
          waiting.delete(id);
          answered();
          if (error) reject(new Refusal(error, kind!));
          else resolve(result as T);
        });
        model.send({ id, method, arguments: args });
      }),
    listen(listener) {
      listeners.add(listener);
      return () => listeners.delete(listener);
    },
  };
  const disconnect = () => {
    observer.disconnect();
    model.off("msg:custom", receive);
  };
  return { store, disconnect };
}

export function widget(View: ComponentType) {
  return {
    render({ model, el }: { model: Model; el: HTMLElement }) {
      // Until the kernel answers, which it cannot during Run All, the static form stays in view.
      const root = Object.assign(document.createElement("div"), { hidden: true });
      root.className = "mkw mk tex2jax_ignore mathjax_ignore";
      root.dataset.lmSuppressShortcuts = "true";
      const style = document.createElement("style");
      el.append(root, style);
      const { store, disconnect } = connect(model, el, () => {
        if (!root.hidden) return;
        root.hidden = false;
        const still = `.${CSS.escape(model.get("still"))}`;
        style.textContent = `${still},.jp-OutputArea-child:has(${still}){display:none}`;
      });
      // The notebook would take keys that it sees for its own commands.
      root.addEventListener("keydown", (event) => event.stopPropagation());
      render(
        <StoreContext.Provider value={store}>
          <View />
        </StoreContext.Provider>,
        root,
      );
      return () => {
        render(null, root);
        style.remove();
        disconnect();
      };
    },
  };
}
