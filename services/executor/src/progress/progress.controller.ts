import type * as contract from '#contracts/progress';
import { ProgressServiceDefinition } from '#contracts/progress';
import { GrpcService } from '#platform/grpc/grpc-service';
import { Store } from '#platform/store/store';
import { Executions } from '../executions/executions';
import { PartitionProgress } from './partition-progress';
import { RejectGroups } from './reject-groups';
import { reachingTo } from './timeline';

@GrpcService(ProgressServiceDefinition)
export class ProgressController implements contract.ProgressServiceImplementation {
  constructor(
    private readonly executions: Executions,
    private readonly partitions: PartitionProgress,
    private readonly rejects: RejectGroups,
    private readonly store: Store,
  ) {}

  async getPartitions({ execution }: contract.GetPartitionsRequest) {
    return this.partitions.of(await this.executions.get(execution));
  }

  async getTimeline({ execution }: contract.GetTimelineRequest) {
    const { timeline, state, try: latest } = await this.executions.get(execution);
    if (timeline?.try !== latest) return {};
    return { timeline: state === 'RUNNING' ? reachingTo(timeline, this.store.now()) : timeline };
  }

  async getRejectGroups({ execution }: contract.GetRejectGroupsRequest) {
    return this.rejects.of((await this.executions.get(execution)).rejectsDataset);
  }

  async getSources({ execution }: contract.GetSourcesRequest) {
    const record = await this.executions.get(execution);
    const { binding } = await this.executions.planOf(record);
    return { inputDataset: record.sourceDataset, descriptorSet: binding.descriptorSet };
  }
}
