/** The one connection to the server, which opens again whenever it is lost. */
import { URLExt } from "@jupyterlab/coreutils";
import type { ServerConnection } from "@jupyterlab/services";
import { Signal } from "@lumino/signaling";
import type { Channel, Message } from "../../widgets/src/workspace";

interface Question {
  asks: string;
  method: string;
  arguments: never;
}

const FIRST_PAUSE = 500;
const LONGEST_PAUSE = 10_000;
const LOST = "The Jupyter server is out of reach. What you asked for may not have been done.";

export class Socket {
  readonly opened = new Signal<this, void>(this);
  readonly closed = new Signal<this, void>(this);
  private socket?: WebSocket;
  private listeners = new Set<(message: Message) => void>();
  private unanswered = new Set<string>();
  private views = 0;

  constructor(
    private settings: ServerConnection.ISettings,
    /** What the server may ask of this window. */
    private answers: Record<string, (args: never) => unknown>,
  ) {}

  /** A line to a new panel of this kind, or without one to the window's own calls. */
  channel(kind?: string, options?: object): Channel {
    const view = kind && { view: String(this.views++), kind, options };
    return {
      send: (message) => {
        this.unanswered.add(message.id);
        if (!this.send({ ...view, ...message })) this.fail(message.id);
      },
      listen: (receive) => {
        this.listeners.add(receive);
        return () => {
          this.listeners.delete(receive);
          if (view) this.send({ view: view.view, close: true });
        };
      },
    };
  }

  tell(message: Message) {
    this.unanswered.delete(message.id!);
    for (const listener of [...this.listeners]) listener(message);
  }

  private fail(id: string) {
    this.tell({ id, error: LOST, kind: "Lost" });
  }

  private send(message: object) {
    const ready = this.socket?.readyState === WebSocket.OPEN;
    if (ready) this.socket!.send(JSON.stringify(message));
    return ready;
  }

  connect(pause = FIRST_PAUSE) {
    const { wsUrl, appendToken, token } = this.settings;
    const query = appendToken && token ? `?token=${encodeURIComponent(token)}` : "";
    const socket = new this.settings.WebSocket(URLExt.join(wsUrl, "memkernel/socket") + query);
    this.socket = socket;
    socket.onopen = () => this.opened.emit();
    socket.onmessage = ({ data }) => {
      pause = FIRST_PAUSE;
      const message = JSON.parse(data);
      if ("asks" in message) this.answer(message);
      else this.tell(message);
    };
    socket.onclose = () => {
      this.closed.emit();
      [...this.unanswered].forEach((id) => this.fail(id));
      setTimeout(() => this.connect(Math.min(pause * 2, LONGEST_PAUSE)), pause);
    };
  }

  private async answer({ asks, method, arguments: args }: Question) {
    try {
      this.send({ answers: asks, result: (await this.answers[method](args)) ?? null });
    } catch {
      this.send({ answers: asks });
    }
  }
}
