/** An edit in progress. It is the writer's work, so it outlasts a forget, less what was forgotten. */
import { useRef, useState } from "preact/hooks";
import { type Refusal, useErased, useStore } from "../shared/store";

export interface Draft {
  title: string;
  aliases: string;
  text: string;
  /** The revision that the edit started from. */
  revision: number;
}

const parts = ({ text, title, aliases }: Draft) => [text, title, aliases];

export function useDraft(first: Draft, id?: string) {
  const store = useStore();
  const [draft, setDraft] = useState(first);
  // Until the kernel has screened it, which a busy one cannot, the draft is held out of sight.
  const [held, hold] = useState(false);
  const erasures = useRef(0);
  const withParts = ([text, title, aliases]: string[]) => ({ ...draft, text, title, aliases });
  useErased(async () => {
    const erasure = ++erasures.current;
    hold(true);
    const texts = [...parts(draft), ...parts(first)];
    const kept = await store
      .call<string[]>("screen", { texts, id: id ?? null, began: parts(first) })
      // One who has lost the space keeps none of its page.
      .catch((error: Refusal) => (error.kind === "Denied" && id ? texts.map(() => "") : texts));
    if (erasure !== erasures.current) return;
    Object.assign(first, withParts(kept.slice(3)));
    setDraft(withParts(kept));
    hold(false);
  });
  const edited = parts(draft).some((part, n) => part !== parts(first)[n]);
  return { draft: held ? withParts(["", "", ""]) : draft, setDraft, edited, held };
}
