"""Scores a file through a rowcall server, and writes scored.csv and rejected.csv.

Run generate.py once. Then, with `rowcall serve` and ../scorer/server.js running:

    python3 client.py ../scorer/customers.csv
"""

import argparse
import sys
from pathlib import Path

import grpc
from rowcall.v1 import dataset_pb2, dataset_pb2_grpc, job_pb2, run_pb2, scheduler_pb2, scheduler_pb2_grpc

CHUNK_BYTES = 256 * 1024


def upload(datasets, path):
    """Stores a file's rows on the server, and returns the id of their dataset."""
    Request = dataset_pb2.UploadRequest

    def requests(file):
        yield Request(open=Request.Open(name=path.name))
        while chunk := file.read(CHUNK_BYTES):
            yield Request(chunk=chunk)
        yield Request(close=Request.Close(size=file.tell()))

    with path.open("rb") as file:
        return datasets.Upload(requests(file)).dataset.id


def watch(scheduler, run):
    """Prints a run's progress, and returns the run as it ended."""
    for update in scheduler.WatchRun(scheduler_pb2.WatchRunRequest(id=run.id)):
        run = update.run
        print(f"{run.rows.succeeded} of {run.rows.total} succeeded, {run.rows.rejected} rejected", file=sys.stderr)
    return run


def download(datasets, dataset, path):
    """Writes a dataset to a file, whose ending picks the format."""
    with path.open("wb") as file:
        for response in datasets.Download(dataset_pb2.DownloadRequest(dataset=dataset, file_name=path.name)):
            file.write(response.chunk)


def score(channel, path, scorer):
    datasets = dataset_pb2_grpc.DatasetServiceStub(channel)
    scheduler = scheduler_pb2_grpc.SchedulerServiceStub(channel)

    job = job_pb2.Job(
        input=job_pb2.Input(dataset=upload(datasets, path)),
        grpc=job_pb2.GrpcCall(address=scorer, method="shop.v1.Scorer/Score"),
        concurrency=8,
        max_failures=10,
    )
    run = watch(scheduler, scheduler.StartRun(scheduler_pb2.StartRunRequest(job=job)).run)

    # A run that fails is an answer, not a gRPC error.
    if run.result != run_pb2.Result.COMPLETED:
        sys.exit(f"{run_pb2.Result.Code.Name(run.result)}: {run.message}")

    download(datasets, run.output_dataset, Path("scored.csv"))
    download(datasets, run.rejects_dataset, Path("rejected.csv"))


def main():
    parser = argparse.ArgumentParser(description="Scores a file through a rowcall server.")
    parser.add_argument("file", type=Path)
    parser.add_argument("--server", default="localhost:4386", help="rowcall's address")
    parser.add_argument("--scorer", default="localhost:50051", help="the address of the service to call")
    args = parser.parse_args()

    with grpc.insecure_channel(args.server) as channel:
        try:
            score(channel, args.file, args.scorer)
        except grpc.RpcError as error:
            sys.exit(f"{error.code().name}: {error.details()}")


if __name__ == "__main__":
    main()
