/** How a view reaches its panel in Python, whatever carries the calls. */
import { createContext } from "preact";
import { useCallback, useContext, useEffect, useRef, useState } from "preact/hooks";

export class Refusal extends Error {
  constructor(
    message: string,
    readonly kind: string,
  ) {
    super(message);
  }
}

export interface Store {
  call<T>(method: string, args?: object): Promise<T>;
  /** Returns the function that stops listening. */
  listen(listener: (erased: boolean) => void): () => void;
}

export const StoreContext = createContext<Store>(null!);
export const useStore = () => useContext(StoreContext);

/** Calls back when something has been forgotten. A view must then drop all the text it holds. */
export function useErased(drop: () => void) {
  const store = useStore();
  const latest = useRef(drop);
  latest.current = drop;
  useEffect(() => store.listen((erased) => erased && latest.current()), [store]);
}

export interface Answer<T> {
  data?: T;
  error?: string;
  /** The data answers earlier arguments than the present ones. */
  behind: boolean;
}

/**
 * A call's answer, kept up to date as the arguments and the store change. Null arguments ask
 * nothing. One call is in flight at a time, so fast typing builds no queue in the kernel.
 */
export function useQuery<T>(method: string, args: object | null = {}, of?: Store): Answer<T> {
  const usual = useStore();
  const store = of ?? usual;
  const key = JSON.stringify(args);
  const [answer, setAnswer] = useState<{ data?: T; error?: string; key?: string }>({});
  const state = useRef({ key, busy: false, again: false, erasures: 0 }).current;
  state.key = key;

  const ask = useCallback(async () => {
    state.again = state.busy;
    if (state.busy || state.key === "null") return;
    state.busy = true;
    const { key, erasures } = state;
    const reply = await store.call<T>(method, JSON.parse(key)).then(
      (data) => ({ data }),
      (error: Error) => ({ error: error.message }),
    );
    state.busy = false;
    if (erasures === state.erasures) setAnswer({ ...reply, key });
    if (state.again) ask();
  }, [store, method]);

  useEffect(() => {
    if (args) ask();
    else setAnswer({});
  }, [ask, key]);
  useEffect(
    () =>
      store.listen((erased) => {
        if (erased) {
          state.erasures++;
          setAnswer({});
        }
        ask();
      }),
    [ask],
  );
  return args ? { ...answer, behind: answer.key !== key } : { behind: false };
}

export interface Notice {
  text: string;
  failed?: boolean;
  undo?: () => void;
}

export interface Actions {
  notice?: Notice;
  say(notice?: Notice): void;
  /** Makes a call, and shows its error or the sentence that it returns. True if it worked. */
  act(method: string, args: object, done?: Notice): Promise<boolean>;
}

export function useActions(): Actions {
  const store = useStore();
  const [notice, say] = useState<Notice>();
  useErased(() => say(undefined));
  const act = async (method: string, args: object, done?: Notice) => {
    try {
      const said = await store.call<string | null>(method, args);
      say(done ?? (said ? { text: said } : undefined));
      return true;
    } catch (error) {
      say({ text: (error as Error).message, failed: true });
      return false;
    }
  };
  return { notice, say, act };
}
