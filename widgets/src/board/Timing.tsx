/** Typing a due date or a trigger, and seeing how the date is read. */
import type { Ref } from "preact";
import { useQuery } from "../shared/store";

export interface Timing {
  when: string;
  trigger: boolean;
}

export const NO_TIMING: Timing = { when: "", trigger: false };

interface Props {
  timing: Timing;
  change: (timing: Timing) => void;
  box?: Ref<HTMLInputElement>;
}

export function TimingFields({ timing, change, box }: Props) {
  return (
    <>
      <select
        aria-label="Date or trigger"
        value={timing.trigger ? "trigger" : "due"}
        onChange={(event) =>
          change({ ...timing, trigger: event.currentTarget.value === "trigger" })
        }
      >
        <option value="due">Due</option>
        <option value="trigger">Trigger</option>
      </select>
      <input
        ref={box}
        aria-label="When"
        placeholder={timing.trigger ? "the panel arrives" : "Friday 5pm"}
        value={timing.when}
        onInput={(event) => change({ ...timing, when: event.currentTarget.value })}
      />
    </>
  );
}

export function TimingReading({ timing: { when, trigger } }: { timing: Timing }) {
  const { data, error } = useQuery<string>("reading", when.trim() && !trigger ? { when } : null);
  if (!data && !error) return null;
  return (
    <output class="mkw-quiet mkw-reading" aria-live="polite">
      {data ? `Due ${data}` : error}
    </output>
  );
}
