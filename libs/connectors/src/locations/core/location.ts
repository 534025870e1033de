import type { Stats } from 'node:fs';
import type { Config } from '#platform/config';

export type FileStat = Pick<Stats, 'size' | 'mtime' | 'mtimeMs' | 'ctimeMs'> & Partial<Stats>;

/** A file that can be read at any position, any number of times. */
export interface OpenFile extends AsyncDisposable {
  /** For messages. Its ending is a hint to the format. */
  name: string;
  stat(): Promise<FileStat>;
  /** Gives fewer bytes only at the end of the file. */
  read(position: number, length: number): Promise<Buffer>;
}

/** What a process was started with, which decides the paths that its jobs may use. */
export type Access = Pick<Config, 'owner' | 'files' | 'buckets' | 'store'>;

/** A place where files are kept. What a user can put right is thrown as an InvalidError. */
export interface Location {
  owns(path: string): boolean;
  /** The file's one true path, whether or not it exists. Refuses a path that `access` does not cover. */
  resolve(path: string, access: Access): string;
  /** Undefined unless there is a regular file. */
  stat(path: string): Promise<FileStat | undefined>;
  /** @param name what messages call the file, by default its path. */
  open(path: string, name?: string): Promise<OpenFile>;
  /** The paths in a folder, in any order. */
  list(folder: string, options: { recursive: boolean }): Promise<string[]>;
  /** Finds out whether `write` would be allowed, and changes nothing. */
  checkWritable(path: string): Promise<void>;
  /** Writes a draft known by `tag`, and commits it in one step unless `bytes` or `approve` throws. */
  write(
    path: string,
    bytes: AsyncIterable<Uint8Array>,
    draft?: { tag?: string; approve?: () => Promise<void> },
  ): Promise<void>;
  /** Does nothing if there is no such file. */
  remove(path: string): Promise<void>;
  /** Makes sure that whoever is writing the draft with this tag can no longer commit it. */
  abandon(path: string, tag: string): Promise<void>;
}
