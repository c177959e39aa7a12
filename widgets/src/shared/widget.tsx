/** Runs a view as an anywidget, over the widget's custom messages. */
import { type ComponentType, render } from "preact";
import { type Channel, connect, type Message } from "./channel";
import { StoreContext } from "./store";
import "./shared.css";

interface Model {
  get(name: "still"): string;
  send(message: object): void;
  on(event: string, handler: (message: Message) => void): void;
  off(event: string, handler: (message: Message) => void): void;
}

const channelOf = (model: Model): Channel => ({
  send: (message) => model.send(message),
  listen(receive) {
    model.on("msg:custom", receive);
    return () => model.off("msg:custom", receive);
  },
});

export function widget(View: ComponentType<any>) {
  return {
    render({ model, el }: { model: Model; el: HTMLElement }) {
      // Until the kernel answers, which it cannot during Run All, the static form stays in view.
      const root = Object.assign(document.createElement("div"), { hidden: true });
      root.className = "mkw mk tex2jax_ignore mathjax_ignore";
      root.dataset.lmSuppressShortcuts = "true";
      const style = document.createElement("style");
      el.append(root, style);
      const store = connect(channelOf(model), () => {
        if (!root.hidden) return;
        root.hidden = false;
        const still = `.${CSS.escape(model.get("still"))}`;
        style.textContent = `${still},.jp-OutputArea-child:has(${still}){display:none}`;
      });
      store.follow(el);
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
        store.close();
      };
    },
  };
}
