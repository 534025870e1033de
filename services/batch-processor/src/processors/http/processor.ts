import { CallProcessor } from '../../calling/call-processor';
import { HttpProtocol } from './http-protocol';

export const processor = new CallProcessor((scope) => new HttpProtocol(scope, scope.job.http!));
