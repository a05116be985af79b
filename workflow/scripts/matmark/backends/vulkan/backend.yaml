label: Vulkan
rank: 3
suffixes: [.comp]
launch_keys: [block, grid]
type_names:
  uint32: uint
  int32: int
  float16: float16_t
  bfloat16: uint16_t  # its bits
  float32: float
  float64: double
