# A first look, and a check that every device works: small shapes, briefly sampled.
run: quick
sample_s: 0.1
sittings: 3

experiments:
  - name: u32_matmul
    op: gemm
    dtype: uint32
    shapes: [{m: 222, n: 128, k: 256}]
    seeds: {a: 13, b: 17}
    variants: [naive, register_tiled, packed, auto, cupy, cublas_limbs, numpy_limbs]

  - name: transpose
    op: transpose_inplace
    dtype: int32
    shapes: [512]
    seeds: 17
    variants: [naive, tiled, auto, numpy, copy]

  - name: sgemm
    op: gemm
    dtype: float32
    shapes: [128, 256]
    seeds: 2024
    variants: [naive, tiled, register_tiled, packed, auto, cublas, numpy]
