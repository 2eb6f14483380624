// Keeps projects in the browser's storage, a record each. `src/saved.rs` reads, writes and merges them.

import { type Caller, Refusal } from "./module";
import type { Project, Saved } from "./protocol";

const PROJECT = "rvkit/project/";
const LAST = "rvkit/last";

/** A project, and how it stands with its record. */
export interface Kept {
  key: string;
  project: Project;
  /** The record as this tab last saw it. */
  base: string | null;
}

/** What `read` gives, unless the browser forbids storage. */
export function ifAllowed<T>(read: () => T): T | null {
  try {
    return read();
  } catch {
    return null;
  }
}

export class Store {
  constructor(private readonly call: Caller) {}

  /** Records that cannot be read are left as they are. */
  all(): Kept[] {
    const keys = ifAllowed(() => Object.keys(localStorage)) ?? [];
    return keys
      .filter((key) => key.startsWith(PROJECT))
      .sort()
      .flatMap((key) => this.read(key) ?? []);
  }

  /** The project that this tab had, or else that any tab had last. */
  last(): Kept | undefined {
    const key = ifAllowed(() => sessionStorage.getItem(LAST) ?? localStorage.getItem(LAST));
    return this.read(key ?? "") ?? this.all().at(-1);
  }

  /** A place of its own for `project`, unless the very same is kept already. */
  adopt(project: Project): Kept {
    const same = this.all().find((kept) => JSON.stringify(kept.project) === JSON.stringify(project));
    return same ?? { key: newKey(), project: structuredClone(project), base: null };
  }

  /** Throws if the storage is full or forbidden. */
  save(kept: Kept): Saved {
    const saved = this.merge(kept);
    localStorage.setItem(kept.key, saved.record);
    kept.base = saved.record;
    kept.project = saved.merged ?? kept.project;
    for (const storage of [sessionStorage, localStorage]) storage.setItem(LAST, kept.key);
    return saved;
  }

  remove({ key }: Kept): void {
    ifAllowed(() => localStorage.removeItem(key));
  }

  private merge(kept: Kept): Saved {
    try {
      return this.call("save", {
        project: kept.project,
        base: kept.base,
        stored: localStorage.getItem(kept.key),
      });
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      // A later rvkit has written there.
      kept.key = newKey();
      return this.call("save", { project: kept.project, base: null, stored: null });
    }
  }

  private read(key: string): Kept | null {
    return ifAllowed(() => {
      const base = localStorage.getItem(key);
      return base === null ? null : { key, project: this.call("load", base), base };
    });
  }
}

function newKey(): string {
  return `${PROJECT}${Date.now()}-${Math.random().toString(36).slice(2)}`;
}
