# The default settings and experiments. README.md in this folder explains each key.
run: default
only: null
size: null
retry: null
devices: [all]
each_gpu: false
kernel_dirs: []
budget_s: 5
sample_s: 1
sittings: auto
timeout_s: 120
tune_s: 60
flush_cache: true
ceilings: true
keep_outputs: false
joules: false
figures: []

experiments:
  - name: u32_matmul
    op: gemm
    dtype: uint32
    shapes: [{m: 1774, n: 1024, k: 2048}]
    values: full
    seeds: {a: 13, b: 17}
    variants: [naive, tiled, register_tiled, tensor, cooperative, packed, auto, cupy, cublas_limbs, numpy_limbs]
    always: [naive]
    sample_s: 0.5

  - name: transpose
    op: transpose_inplace
    dtype: int32
    shapes: [1024]
    values: full
    seeds: 17
    sample_s: 0.25

  - name: transpose_copy
    op: transpose
    dtype: int32
    shapes: [1024]
    values: full
    seeds: 17
    variants: [naive, tiled, vectorized, auto, numpy, cupy, copy]
    sample_s: 0.25

  - name: sgemm
    op: gemm
    dtype: float32
    shapes: [256, 512, 1024, 2048, 4096, 8192]
    values: {uniform: [-1, 1]}
    seeds: 2024
    variants: [naive, coalesced, tiled, register_tiled, packed, auto, cublas, cublaslt, cublas_tf32, clblast, numpy]
    sample_s: 0.4

  - name: layouts
    op: gemm
    dtype: float32
    shapes: [{m: 1024, n: 512, k: 256}]
    values: {uniform: [0, 1]}
    seeds: 1234
    layouts: [rrr, rrc, rcr, rcc, crr, crc, ccr, ccc]
    variants: [register_tiled, packed, cublas, clblast, numpy]
    sample_s: 0.25

  - name: batched
    op: gemm
    dtype: float32
    shapes: [{batch: 32, m: 128, n: 128, k: 64}]
    variants: [register_tiled, packed, auto, cublas, clblast, numpy]
    sample_s: 0.25

  - name: block_sizes
    op: gemm
    dtype: float32
    shapes: [1024]
    values: {integers: [0, 9]}
    seeds: 0
    variants: [tiled, tiled_managed]
    sweep: {TILE: [4, 8, 16, 32]}
    sample_s: 0.25
