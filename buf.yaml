version: v2
modules:
  - path: proto
lint:
  use: [STANDARD, COMMENT_SERVICE, COMMENT_RPC]
  # Enum values are what people type in job files, so they are nested and carry no prefix.
  except: [ENUM_VALUE_PREFIX]
  enum_zero_value_suffix: UNSPECIFIED
  # gRPC fixes these names.
  ignore: [proto/grpc]
breaking:
  use: [FILE]
