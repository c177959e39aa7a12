/** Line drawings on a 16-unit square, in the colour of the text around them. */
const PATHS = {
  store: "M3 4c0-2.7 10-2.7 10 0s-10 2.7-10 0v8c0 2.7 10 2.7 10 0V4M3 8c0 2.7 10 2.7 10 0",
  down: "M5 7l3 3 3-3",
  alert: "M8 2l6.5 11.5h-13zM8 6.5v3M8 11.3v.2",
  insert: "M2.5 4.5h11v7h-11zM8 6.3v3.4M6.3 8h3.4",
  forget: "M3 4.5h10M6.5 4.5v-2h3v2M4.5 4.5l.5 9h6l.5-9",
  open: "M7 3H3v10h10V9M9.5 2.5h4v4M13.5 2.5L8 8",
  Overview: "M3 13.5V8M8 13.5v-11M13 13.5v-8",
  Memories: "M2.5 4h11M2.5 8h11M2.5 12h7",
  Graph:
    "M5.5 4a1.5 1.5 0 10-3 0 1.5 1.5 0 003 0l5.5 1.5a1.5 1.5 0 103 .5 1.5 1.5 0 00-3-.5M11.5 7.3L8 11a1.5 1.5 0 10-2 2.3A1.5 1.5 0 008 11M4.3 5.5l2 5.2",
  Wiki: "M4 2h5.5L12.5 5v9H4zM6.3 8h4M6.3 11h4",
  Commitments: "M2.5 2.5h11v11h-11zM5.3 8.2l2 2 3.5-4.2",
  Audit: "M11 7a4 4 0 10-8 0 4 4 0 008 0M10 10l3.5 3.5",
  Reflect: "M2.5 3h11v8H7l-3 2.5V11H2.5zM5.5 7h5",
  Import: "M8 2v8M5 7l3 3 3-3M2.5 10.5v3h11v-3",
  Receipts: "M3.5 2h9v12l-2.25-1.3L8 14l-2.25-1.3L3.5 14zM6 5.5h4M6 8.5h4",
  Spaces:
    "M8.2 5a2.2 2.2 0 10-4.4 0 2.2 2.2 0 004.4 0M1.5 13.5c0-5.3 9-5.3 9 0M10.3 2.9a2.2 2.2 0 010 4.2M12 9.7c1.5.6 2.5 1.8 2.5 3.8",
};

export function Icon({ name }: { name: keyof typeof PATHS }) {
  return (
    <svg class="mkw-icon" viewBox="0 0 16 16" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}
