label: CUDA
rank: 1
suffixes: [.cu]
launch_keys: [entry, block, grid]
memories: [device, managed]
type_names:
  uint32: unsigned
  int32: int
  float16: __half
  bfloat16: __nv_bfloat16
  float32: float
  float64: double
