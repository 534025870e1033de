import type * as contract from '#contracts/progress';
import { ProgressServiceDefinition } from '#contracts/progress';
import { GrpcService } from '#platform/grpc/grpc-service';
import { Executions } from '../executions/executions';
import { PartitionProgress } from './partition-progress';
import { RejectGroups } from './reject-groups';

@GrpcService(ProgressServiceDefinition)
export class ProgressController implements contract.ProgressServiceImplementation {
  constructor(
    private readonly executions: Executions,
    private readonly partitions: PartitionProgress,
    private readonly rejects: RejectGroups,
  ) {}

  async getPartitions({ execution }: contract.GetPartitionsRequest) {
    return this.partitions.of(await this.executions.get(execution));
  }

  async getTimeline({ execution }: contract.GetTimelineRequest) {
    return { timeline: (await this.executions.get(execution)).timeline ?? undefined };
  }

  async getRejectGroups({ execution }: contract.GetRejectGroupsRequest) {
    return this.rejects.of((await this.executions.get(execution)).rejectsDataset);
  }
}
