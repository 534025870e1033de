import type { NextPage } from '#contracts/job';

/** How a protocol's requests are pointed at another page. */
export interface Pager<Request> {
  /** How pages follow each other by the method's own schema, for a job that does not say. */
  readonly implied?: NextPage;
  /** `where` is the job key that names it. @throws InvalidError if requests have no such field. */
  field(name: string, where: string): RequestField<Request>;
  /** Left out where requests have no URL. */
  readonly url?: RequestField<Request, string>;
}

export interface RequestField<Request, Value = unknown> {
  /** Undefined if the request leaves it out. */
  read(request: Request): Value | undefined;
  /** A copy of the request with this value. @throws RowError if the value does not fit. */
  write(request: Request, value: Value): Request;
}
