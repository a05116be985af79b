source: vectorized.c
entry: transpose
op: transpose
builds_on: tiled
dtypes: [uint32, int32, float32, float64, uint64, int64]
args: [m, n, a, b, batch]
params: {TILE: 128, STREAM_ROWS: 64, STREAM_COLUMNS: 128, AHEAD: 8}
requires:
  - TILE % 4 == 0 and TILE * element_bytes <= 1024
  - STREAM_ROWS % 16 == 0 and STREAM_COLUMNS % 16 == 0 and STREAM_ROWS * STREAM_COLUMNS <= 16384
  - AHEAD % 4 == 0 and AHEAD <= STREAM_ROWS
tuning: {TILE: [32, 64, 128, 256], STREAM_ROWS: [32, 64], STREAM_COLUMNS: [64, 128, 256], AHEAD: [4, 8]}
