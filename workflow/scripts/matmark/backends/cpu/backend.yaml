label: CPU
rank: 4
suffixes: [.c]
launch_keys: [entry]
is_host: true
type_names:
  uint32: unsigned
  int32: int
  float16: _Float16
  bfloat16: unsigned short  # its bits
  float32: float
  float64: double
