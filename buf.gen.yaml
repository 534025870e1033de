version: v2
clean: true
plugins:
  - local: node_modules/.bin/protoc-gen-ts_proto
    out: sdk/src/generated
    strategy: all
    opt:
      - outputServices=nice-grpc
      - outputServices=generic-definitions
      - outputJsonMethods=false
      - useExactTypes=false
      - esModuleInterop=true
      - forceLong=number
      - stringEnums=true
      - enumsAsLiterals=true
      - unrecognizedEnum=false
      - exportCommonSymbols=false
      - annotateFilesWithVersion=false
      - env=node
