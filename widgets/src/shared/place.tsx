/** The space that a view shows, and what the user's roles let it offer. */
import { type ComponentChildren, createContext } from "preact";
import { useContext } from "preact/hooks";

export interface Place {
  space: string;
  roles: Record<string, string>;
  /** A file has no users. */
  user: string | null;
}

export const PERSONAL = "personal";
export const PlaceContext = createContext<Place | undefined>(undefined);
export const usePlace = () => useContext(PlaceContext);

/** What stands before the id of another space's record, as in lab/a3. */
export const prefixOf = (id: string) => id.slice(0, id.lastIndexOf("/") + 1);
export const spaceOf = (id: string, place: Place) => prefixOf(id).slice(0, -1) || place.space;
export const isLocalId = (text: string) => /^[tapc][1-9]\d*$/.test(text);
export const isPage = (id: string) => /(^|\/)p\d+$/.test(id);
export const edits = (role?: string) => !!role && role !== "viewer" && role !== "guest";

/** Tells whether the user may change this record, or without one the view's own space. */
export function useMayEdit() {
  const place = usePlace();
  return (id = "") => !place || edits(place.roles[spaceOf(id, place)]);
}

/** A line that names any space but the user's own, and says if it can only be read. */
export function PlaceLine({ children }: { children?: ComponentChildren }) {
  const place = usePlace();
  if (!place || place.space === PERSONAL) return null;
  const role = place.roles[place.space];
  return (
    <div class="mkw-bar mkw-space" role="group" aria-label="Space">
      <span class="mkw-grow">
        <span class="mkw-wordy">Space </span>
        <b>{place.space}</b>
        {place.user && ` · ${role}`} {!edits(role) && <span class="mkw-badge">read-only</span>}
      </span>
      {children}
    </div>
  );
}
