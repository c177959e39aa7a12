/** Where a review stands. Steps run one after another, so keys pressed quickly are all obeyed. */
import { useEffect, useRef, useState } from "preact/hooks";
import type { Paging, PassageData } from "../shared/parts";
import { type Store, useStore } from "../shared/store";

export interface Member {
  id: string;
  ticked: boolean;
  passage: PassageData;
  beside?: { id: string; passage: PassageData };
}

export interface Group {
  key: string;
  rule: string;
  severity: string;
  evidence: string;
  origin: string;
  advice: string;
  decided: boolean;
  outcome: string;
  /** Of a proposal, which has only its key, origin, rows and paging besides. */
  state?: "waiting" | "accepted" | "rejected";
  rows: Member[];
  paging: Paging;
}

export interface Standing {
  /** Whether these are reflection's proposals, which have no ticks and no plan. */
  proposals?: boolean;
  place: number;
  /** The next finding that is not decided. */
  next: number;
  total: number;
  decided: number;
  ticked: number;
  forgetting: number;
  rules: { name: string; place: number; size: number }[];
  group: Group | null;
}

export class Session {
  standing?: Standing;
  error?: string;
  row = 0;
  private place: number | null = null;
  private page = 0;
  private erasures = 0;
  private queue = Promise.resolve();

  constructor(
    private store: Store,
    private paint: () => void,
  ) {}

  get member(): Member | undefined {
    return this.standing?.group?.rows[this.row];
  }

  refresh = () => this.step(() => this.load());

  erase() {
    this.erasures++;
    this.standing = undefined;
    this.paint();
  }

  go = (where: (standing: Standing) => number) =>
    this.step(() => this.standing && this.show(where(this.standing)));

  turn = (page: number) => this.step(() => this.load(page, 0));

  point = (row: number) => this.step(() => void (this.row = row));

  /** Moves among the records, across pages. */
  move = (by: 1 | -1) =>
    this.inGroup(({ rows, paging: { page, size, total } }) => {
      const to = page * size + this.row + by;
      if (to < 0 || to >= total) return;
      if (rows[this.row + by]) this.row += by;
      else return this.load(page + by, to % size);
    });

  toggle = () =>
    this.inGroup(({ key }) =>
      this.call("tick", { key, id: this.member!.id, on: !this.member!.ticked }),
    );

  keepOnly = () => this.inGroup(({ key }) => this.call("only", { key, id: this.member!.id }));

  decide = (how: "shown" | "all" | "none" | "undecided", onward = false) =>
    this.inGroup(async ({ key }) => {
      if (!onward) return this.call("decide", { key, how });
      await this.store.call("decide", { key, how });
      await this.show(this.standing?.next ?? 0);
    });

  private inGroup(work: (group: Group) => unknown) {
    this.step(() => this.standing?.group && work(this.standing.group));
  }

  step(work: () => unknown) {
    this.queue = this.queue.then(async () => {
      try {
        this.error = undefined;
        await work();
      } catch (error) {
        this.error = (error as Error).message;
        await this.load().catch(() => {});
      }
      this.paint();
    });
  }

  private async call(method: string, args: object) {
    await this.store.call(method, args);
    await this.load();
  }

  private show(place: number) {
    this.place = place;
    return this.load(0, 0);
  }

  private async load(page = this.page, row = this.row) {
    const { erasures, place } = this;
    const standing = await this.store.call<Standing>("finding", { place, page });
    if (erasures !== this.erasures) return;
    this.standing = standing;
    this.place = standing.place;
    this.page = standing.group?.paging.page ?? 0;
    this.row = Math.max(Math.min(row, (standing.group?.rows.length ?? 0) - 1), 0);
  }
}

export function useSession(): Session {
  const store = useStore();
  const [, setPaints] = useState(0);
  const session = useRef<Session>(null);
  const own = (session.current ??= new Session(store, () => setPaints((n) => n + 1)));
  useEffect(() => {
    return store.listen((erased) => {
      if (!erased) return;
      own.erase();
      own.refresh();
    });
  }, [store]);
  return own;
}
