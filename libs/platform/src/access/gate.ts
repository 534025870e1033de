import type { Socket } from 'node:net';
import { Status, type CallContext, type ServerMiddleware } from 'nice-grpc';
import { Refusal } from '../errors';
import type { Authenticator, Caller } from './authenticator';

export interface Authenticated extends CallContext {
  caller: Caller;
}

/** Every other service is for rowcall's own use. */
const FOR_CLIENTS =
  /^\/(rowcall\.v1\.(Scheduler|Dataset|Definition|DeliveredFile|Discovery|Load|Package|Progress|Script|User)Service|grpc\.reflection\.\w+\.ServerReflection)\//;

/** Lets a call through only if its caller may make it. Viewers may call what the contract marks as free of side effects. */
export function gate(
  authenticator: Authenticator,
  socketOf: (peer: string) => Socket | undefined,
): ServerMiddleware<{ caller: Caller }> {
  return async function* (call, context) {
    const { path, options } = call.method;
    const caller = await authenticator.authenticate(context.metadata.get('authorization'), socketOf(context.peer));
    if (!caller.inCluster && !FOR_CLIENTS.test(path)) {
      throw new Refusal(Status.UNAUTHENTICATED, "Only rowcall's own services may call this, with the cluster token.");
    }
    if (options.idempotencyLevel !== 'NO_SIDE_EFFECTS') requireOperator(caller);
    return yield* call.next(call.request, { ...context, caller });
  };
}

export function requireOperator({ name, role }: Caller): void {
  if (role !== 'OPERATOR')
    throw new Refusal(Status.PERMISSION_DENIED, `${name} is a viewer, and this needs an operator.`);
}
