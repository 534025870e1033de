import type { Dataset as DatasetMessage } from '#contracts/dataset';
import type { Run as RunMessage } from '#contracts/run';
import type { SERVICES } from '../../src/services';

/** A generated type once it has been through JSON. */
export type Received<T> = T extends Date ? string : T extends object ? { [Key in keyof T]: Received<T[Key]> } : T;

/** A generated type of which any part may be left out. */
export type Sent<T> = T extends unknown[]
  ? Sent<T[number]>[]
  : T extends object
    ? { [Key in keyof T]?: Sent<T[Key]> }
    : T;

export type Service = keyof typeof SERVICES;
type Methods<S extends Service> = (typeof SERVICES)[S]['definition']['methods'];
export type Method<S extends Service> = keyof Methods<S> & string;

type Message<Description, Side extends string> =
  Description extends Record<Side, { decode(bytes: Uint8Array): infer T }> ? T : never;
export type RequestOf<S extends Service, M extends Method<S>> = Sent<Message<Methods<S>[M], 'requestType'>>;
export type ResponseOf<S extends Service, M extends Method<S>> = Received<Message<Methods<S>[M], 'responseType'>>;

/** The server always fills in the counts and the report. */
export type Run = Received<RunMessage & Required<{ [Key in 'rows' | 'report']: NonNullable<RunMessage[Key]> }>>;
export type Dataset = Received<DatasetMessage>;
export type NodeRun = Run['nodes'][number];
