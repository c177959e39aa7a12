/** Runs a view as an anywidget, over the widget's custom messages. */
import { type ComponentType, render } from "preact";
import { useRef } from "preact/hooks";
import { type Channel, connect, type Message } from "./channel";
import { type Place, PlaceContext, PlaceLine } from "./place";
import { StoreContext, useQuery } from "./store";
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

function Placed({ View }: { View: ComponentType }) {
  // It holds no memory text, so the last answer stands while there is no other.
  const place = useRef<Place | undefined>(undefined);
  place.current = useQuery<Place>("place").data ?? place.current;
  return (
    <PlaceContext.Provider value={place.current}>
      <PlaceLine />
      <View />
    </PlaceContext.Provider>
  );
}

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
          <Placed View={View} />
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
