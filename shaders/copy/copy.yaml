source: copy.comp
op: copy
dtypes: [uint32, int32, float32, float64, uint64, int64, uint8, int8]
library: copy
block: ["min(256, max_block_threads)"]
grid: ["m * n * element_bytes / (16 * min(256, max_block_threads))"]
flat_grid: true
args: [m, n, a, b]
