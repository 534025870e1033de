import { type CallContext } from 'nice-grpc';
import { formatIn } from '#connectors/formats/formats';
import {
  DatasetServiceDefinition,
  type DatasetRow,
  type DatasetServiceImplementation,
  type DownloadRequest,
  type DownloadResponse,
  type GetDatasetRequest,
  type GetDatasetResponse,
  type InspectRequest,
  type InspectResponse,
  type ListPartsRequest,
  type ListPartsResponse,
  type ReadRowsRequest,
  type ReadRowsResponse,
  type UploadRequest,
  type UploadResponse,
} from '#contracts/dataset';
import { Input } from '#contracts/job';
import { GrpcService } from '#platform/grpc/grpc-service';
import { isExact } from '#job/jobs/outputs';
import { decodeRow, type Row } from '#rows/block';
import { objectJson } from '#rows/cell';
import { Executions } from './executions/executions';
import { correctionsSettings } from './corrections/corrected-file';
import { RouteViews } from './datasets/routes/route-views';
import { writeTable } from '#connectors/formats/write-table';
import { fileFinder } from '#rows/places';
import { Datasets } from './datasets/datasets';
import { parseRouteId } from './datasets/routes/route-ids';
import { Snapshots } from './datasets/snapshots';
import { UploadStream } from './datasets/upload-stream';
import { Views } from './datasets/views';

// Well under the 4 MB that clients accept by default.
const MESSAGE_BYTES = 1 << 20;

@GrpcService(DatasetServiceDefinition)
export class DatasetController implements DatasetServiceImplementation {
  constructor(
    private readonly datasets: Datasets,
    private readonly snapshots: Snapshots,
    private readonly views: Views,
    private readonly routes: RouteViews,
    private readonly executions: Executions,
  ) {}

  async upload(requests: AsyncIterable<UploadRequest>, { signal }: CallContext): Promise<UploadResponse> {
    const stream = new UploadStream(requests);
    const open = await stream.open();
    const settings = open.corrections ? correctionsSettings(open.settings) : (open.settings ?? Input.create());
    const dataset = open.inputName
      ? await this.snapshots.ofFiles(open.inputName, stream.files(open.name), settings, signal)
      : await this.snapshots.ofBytes(open.name, stream.onlyFile(), settings, signal);
    return { dataset: await this.datasets.describe(dataset) };
  }

  async getDataset({ dataset }: GetDatasetRequest): Promise<GetDatasetResponse> {
    return { dataset: (await this.views.open(dataset)).dataset };
  }

  async inspect({ dataset, rows }: InspectRequest): Promise<InspectResponse> {
    const table = await this.views.open(dataset);
    const { fields } = table.dataset;
    const fileOf = fileFinder(table.dataset.layout?.files);
    const found = { firstRows: [] as DatasetRow[], raggedRows: 0, firstRaggedLine: 0, firstRaggedFile: '' };
    for await (const page of table.rows()) {
      for (const row of page.map(decodeRow)) {
        if (found.firstRows.length < Math.min(rows || 5, 100)) found.firstRows.push(datasetRow(fields, row, fileOf));
        if (row.cells.length === fields.length || found.raggedRows++ > 0) continue;
        found.firstRaggedLine = row.line;
        found.firstRaggedFile = fileOf(row.number);
      }
    }
    return { ...found, dataset: table.dataset, formatTitle: formatIn(table.dataset.layout)?.title ?? '' };
  }

  async *readRows({ dataset }: ReadRowsRequest): AsyncGenerator<ReadRowsResponse> {
    const table = await this.views.open(dataset);
    const fileOf = fileFinder(table.dataset.layout?.files);
    let rows: DatasetRow[] = [];
    let chars = 0;
    for await (const page of table.rows()) {
      for (const row of page.map((it) => datasetRow(table.dataset.fields, decodeRow(it), fileOf))) {
        rows.push(row);
        if ((chars += row.json.length) < MESSAGE_BYTES / 4) continue;
        yield { rows };
        [rows, chars] = [[], 0];
      }
    }
    if (rows.length > 0) yield { rows };
  }

  async *download({ dataset, fileName, exact, inputDelimiter }: DownloadRequest): AsyncGenerator<DownloadResponse> {
    const table = await this.views.toWrite(dataset);
    if (inputDelimiter) table.delimiter = [';', '|'].find((it) => it === table.layout?.delimiter);
    const ref = parseRouteId(dataset);
    const job = await this.executions.jobBehind(ref.dataset);
    let guardedCells = 0;
    const formulas = {
      exact: exact || (job && isExact(job, ref.route)),
      onGuarded: (cells: number) => (guardedCells = cells),
    };
    for await (const bytes of writeTable(fileName, table, formulas)) {
      for (let start = 0; start < bytes.length; start += MESSAGE_BYTES) {
        yield { chunk: Buffer.from(bytes.subarray(start, start + MESSAGE_BYTES)), guardedCells: 0 };
      }
    }
    if (guardedCells > 0) yield { chunk: Buffer.of(), guardedCells };
  }

  async *listParts({ dataset }: ListPartsRequest): AsyncGenerator<ListPartsResponse> {
    await this.views.open(dataset);
    yield* this.routes.parts(parseRouteId(dataset));
  }
}

function datasetRow(fields: string[], { number, line, cells }: Row, fileOf: (row: number) => string): DatasetRow {
  return { line, file: fileOf(number), json: objectJson(fields, cells) };
}
