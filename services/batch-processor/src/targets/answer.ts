/** A reply or one of its results, as JSON values. */
export type Fields = Record<string, unknown>;

export interface Answer {
  code: string;
  /** The whole reply. Undefined for an accepted error. */
  reply: Fields | undefined;
  /** A function, since few jobs read them. */
  headers?: () => ReplyHeaders;
  /** A batch's results, as the reply lists them. Without them, every row gets the whole reply. */
  results?: Fields[];
  /** Set if the reply should have a list of results and has none: what is wrong, and the way out. */
  missingResults?: string;
  /** Whether the reply is a page of HTML. */
  isPage?: boolean;
  /** The replies of a call that has any number, in place of `reply`. Reading them throws CallError. */
  stream?: AsyncIterable<Answer> | Iterable<Answer>;
}

/** By their names in lower case, with a character for each byte. */
export type ReplyHeaders = Record<string, string | string[] | undefined>;
