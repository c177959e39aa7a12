/** What the sidebar and the console stand on: the host's state, and a panel for each view. */
import type { ComponentChildren } from "preact";
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { connect } from "../shared/channel";
import { type HostState, useHost } from "../shared/host";
import { PERSONAL, PlaceContext, PlaceLine } from "../shared/place";
import { StoreContext } from "../shared/store";
import { Icon } from "./Icon";

/** The host, with a new paint whenever its state changes. */
export function useWorkspace() {
  const host = useHost()!;
  const [, setState] = useState(host.state);
  useLayoutEffect(() => host.subscribe(() => setState(host.state)), [host]);
  return host;
}

interface PaneProps {
  kind: string;
  options?: object;
  hidden?: boolean;
  children: ComponentChildren;
}

/** A new panel, and the ref for the element that shows its answers. */
export function usePanel(kind: string, options?: object) {
  const host = useHost()!;
  const store = useMemo(() => connect(host.channel(kind, options)), []);
  const root = useRef<HTMLDivElement>(null);
  useEffect(() => {
    store.follow(root.current!);
    return store.close;
  }, []);
  return { store, root };
}

export function Pane({ kind, options, hidden, children }: PaneProps) {
  const { store, root } = usePanel(kind, options);
  return (
    <div ref={root} class="mkw mkw-fill" data-kind={kind} hidden={hidden}>
      <StoreContext.Provider value={store}>{children}</StoreContext.Provider>
    </div>
  );
}

export function StoreButton() {
  const host = useWorkspace();
  const { store, barred } = host.state;
  return (
    <button
      class="mkw-flat mkw-store"
      title={`${store?.path ?? "No store is open"}\nOpen another store`}
      aria-label={`Store: ${store?.name ?? "none"}. Open another`}
      onClick={() => host.chooseStore()}
    >
      <Icon name="store" />
      <span>{store?.name ?? (barred ? "Store" : "No store")}</span>
      <Icon name="down" />
    </button>
  );
}

export const keyOf = (store: NonNullable<HostState["store"]>) =>
  `${store.place.space} ${store.path}`;

/** Its children start afresh for each store and space, and wait until one is open. */
export function WhenOpen({ children }: { children: ComponentChildren }) {
  const host = useWorkspace();
  const { store, problem, lost, barred, away } = host.state;
  const home = () => host.enter(PERSONAL);
  return (
    <>
      {(lost || away) && store && (
        <p role="alert" class="mkw-notice mkw-failed">
          The {lost ? "Jupyter" : "store's"} server is out of reach. Trying again…
        </p>
      )}
      {store ? (
        <PlaceContext.Provider value={store.place}>
          <PlaceLine>
            <button class="mkw-flat mkw-more" title="Back to your personal space" onClick={home}>
              ← Personal
            </button>
          </PlaceLine>
          <div key={keyOf(store)} class="mkw-panes">
            {children}
          </div>
        </PlaceContext.Provider>
      ) : barred && problem && !lost ? (
        <Blank icon="Spaces" title="This space is out of reach" text={problem}>
          <button class="mkw-primary" onClick={home}>
            Back to your personal space
          </button>
        </Blank>
      ) : problem ? (
        <Blank icon="alert" title="No store is open" text={problem}>
          {!lost && (
            <button class="mkw-primary" onClick={() => host.chooseStore()}>
              Choose a store…
            </button>
          )}
        </Blank>
      ) : (
        <Busy>Opening the store…</Busy>
      )}
    </>
  );
}

export function Blank(props: {
  icon: Parameters<typeof Icon>[0]["name"];
  title: string;
  text: string;
  children?: ComponentChildren;
}) {
  return (
    <div class="mkw-blank">
      <Icon name={props.icon} />
      <h3>{props.title}</h3>
      <p>{props.text}</p>
      <div class="mkw-bar">{props.children}</div>
    </div>
  );
}

export function Busy({ children }: { children: ComponentChildren }) {
  return (
    <div class="mkw-blank" role="status">
      <progress />
      <p>{children}</p>
    </div>
  );
}
