# Run by `make stubs-go`, in this folder. tools/go.mod pins the plug-ins.
version: v2
inputs:
  - directory: ../../proto
managed:
  enabled: true
  override:
    - file_option: go_package
      value: github.com/voxroute/voxroute/clients/go/voxroutev1
plugins:
  - local: [go, -C, tools, tool, protoc-gen-go]
    out: .
    opt: module=github.com/voxroute/voxroute/clients/go
  - local: [go, -C, tools, tool, protoc-gen-go-grpc]
    out: .
    opt: module=github.com/voxroute/voxroute/clients/go
