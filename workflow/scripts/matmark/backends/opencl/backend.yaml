label: OpenCL
rank: 2
suffixes: [.cl]
launch_keys: [entry, block, grid]
type_names:
  uint8: uchar
  int8: char
  uint32: uint
  int32: int
  uint64: ulong
  int64: long
  float16: half
  bfloat16: ushort  # its bits
  float32: float
  float64: double
