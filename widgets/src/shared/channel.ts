/** A view's calls and their replies, over whatever carries messages to its panel. */
import { Refusal, type Store } from "./store";

export interface Message {
  id?: string;
  result?: unknown;
  error?: string;
  kind?: string;
  changed?: boolean;
  erased?: boolean;
}

export interface Channel {
  send(message: { id: string; method: string; arguments: object }): void;
  /** Returns the function that stops listening. */
  listen(receive: (message: Message) => void): () => void;
}

export interface Connection extends Store {
  /** While this element is out of sight, only a forget makes the view ask again. */
  follow(element: Element): void;
  close(): void;
}

export function connect(channel: Channel, answered = () => {}): Connection {
  const waiting = new Map<string, (message: Message) => void>();
  const listeners = new Set<(erased: boolean) => void>();
  const tell = (erased: boolean) => [...listeners].forEach((listener) => listener(erased));
  let visible = true;
  let missed = false;
  const observer = new IntersectionObserver((entries) => {
    visible = entries.at(-1)!.isIntersecting;
    if (visible && missed) tell((missed = false));
  });
  const stop = channel.listen((message) => {
    if (!message.changed) waiting.get(message.id!)?.(message);
    else if (message.erased || visible) tell(message.erased!);
    else missed = true;
  });
  return {
    call: <T>(method: string, args = {}) =>
      new Promise<T>((resolve, reject) => {
        // Every view of one widget hears every reply.
        const id = crypto.getRandomValues(new Uint32Array(2)).join("-");
        waiting.set(id, ({ result, error, kind }) => {
          waiting.delete(id);
          answered();
          if (error) reject(new Refusal(error, kind!));
          else resolve(result as T);
        });
        channel.send({ id, method, arguments: args });
      }),
    listen(listener) {
      listeners.add(listener);
      return () => listeners.delete(listener);
    },
    follow: (element) => observer.observe(element),
    close() {
      observer.disconnect();
      stop();
    },
  };
}
