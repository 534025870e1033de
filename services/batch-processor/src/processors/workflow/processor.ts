import { CallProcessor } from '../../calling/call-processor';
import { WorkflowProtocol } from './workflow-protocol';

export const processor = new CallProcessor((scope) => new WorkflowProtocol(scope, scope.job.workflow!));
