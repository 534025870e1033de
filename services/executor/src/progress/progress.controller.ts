import type * as contract from '#contracts/progress';
import { ProgressServiceDefinition } from '#contracts/progress';
import { GrpcService } from '#platform/grpc/grpc-service';
import { Store } from '#platform/store/store';
import { Executions } from '../executions/executions';
import { DatasetReader } from '../datasets/dataset-reader';
import { Datasets } from '../datasets/datasets';
import { partitionProgress } from './partition-progress';
import { rejectGroups } from './reject-groups';
import { reachingTo } from './timeline';

@GrpcService(ProgressServiceDefinition)
export class ProgressController implements contract.ProgressServiceImplementation {
  constructor(
    private readonly executions: Executions,
    private readonly datasets: Datasets,
    private readonly reader: DatasetReader,
    private readonly store: Store,
  ) {}

  async getPartitions({ execution }: contract.GetPartitionsRequest) {
    const record = await this.executions.get(execution);
    return partitionProgress(this.store, this.datasets, record, await this.executions.planOf(record));
  }

  async getTimeline({ execution }: contract.GetTimelineRequest) {
    const { timeline, state, try: latest } = await this.executions.get(execution);
    if (timeline?.try !== latest) return {};
    return { timeline: state === 'RUNNING' ? reachingTo(timeline, this.store.now()) : timeline };
  }

  async getRejectGroups({ execution }: contract.GetRejectGroupsRequest) {
    const { rejectsDataset } = await this.executions.get(execution);
    return rejectGroups(this.reader, await this.datasets.get(rejectsDataset));
  }

  async getSources({ execution }: contract.GetSourcesRequest) {
    const record = await this.executions.get(execution);
    const { binding } = await this.executions.planOf(record);
    return { inputDataset: record.sourceDataset, descriptorSet: binding.descriptorSet };
  }
}
