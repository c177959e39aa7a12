import { useEffect, useState } from "preact/hooks";

/** A number that rises at this interval, for a query whose answer changes with no write. */
export function useTick(seconds: number, running = true) {
  const [tick, setTick] = useState(0);
  useEffect(() => {
    if (!running) return;
    const timer = setInterval(() => setTick((before) => before + 1), seconds * 1000);
    return () => clearInterval(timer);
  }, [seconds, running]);
  return tick;
}
