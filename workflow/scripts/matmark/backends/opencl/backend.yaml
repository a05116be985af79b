label: OpenCL
rank: 2
suffixes: [.cl]
launch_keys: [entry, block, grid]
type_names:
  uint32: uint
  int32: int
  float16: half
  bfloat16: ushort  # its bits
  float32: float
  float64: double
