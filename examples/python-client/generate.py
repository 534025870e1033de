"""Generates Python stubs for rowcall's API beside this file, in rowcall/v1."""

import sys
from pathlib import Path

from grpc_tools import protoc

HERE = Path(__file__).resolve().parent
PROTO = HERE.parents[1] / "proto"

# descriptors.binpb is the .proto files, already parsed. Debian's grpc_tools cannot parse their `optional` fields itself.
arguments = [
    f"--descriptor_set_in={PROTO / 'descriptors.binpb'}",
    f"--python_out={HERE}",
    f"--grpc_python_out={HERE}",
    *(file.relative_to(PROTO).as_posix() for file in PROTO.glob("rowcall/v1/*.proto")),
]
sys.exit(protoc.main(["protoc", *arguments]))
