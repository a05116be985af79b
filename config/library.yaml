# What `matmark.matmul` runs on a GPU, on the shapes and data of real workloads. Its matrices take 38 GB of disk.
run: library
sample_s: 0.1

experiments:
  - &float32
    name: float32
    op: gemm
    dtype: float32
    shapes: [{suite: transformer}, {suite: deepbench, every: 10}]
    # The last three are what `auto` chooses from, so the report can say how well it chose.
    variants: [auto, cublas, cublaslt, warp_tiled, tensor_parts, tensor_split]
    backends: [cuda]

  # These run at the card's power cap, where the clock takes longer to settle.
  - &large
    <<: *float32
    name: float32_large
    shapes: [8192]
    variants: &auto_and_peers [auto, cublas, cublaslt]
    sample_s: 0.5
    joules: true
  - {<<: *large, name: lognormal, values: {lognormal: 3}}
  - {<<: *large, name: softmax, values: {softmax: 3}}
  - {<<: *large, name: gaussian_kernel, values: {gaussian_kernel: 0.1}}
  - {<<: *large, name: full_accuracy_16_bit, dtype: [float16, bfloat16]}

  - <<: *float32
    name: batches
    dtype: [float32, bfloat16]
    shapes:
      - {batch: 96, m: 512, n: 512, k: 64}
      - {batch: 4096, m: 32, n: 32, k: 32}
      - {batch: 8, m: 2048, n: 2048, k: 2048}
    variants: *auto_and_peers

  - <<: *float32
    name: small_and_thin
    shapes: [256, 1024, 1024x512x256, 8192x64x8192, 64x64x65536, 16384x1x16384]
    variants: *auto_and_peers
    backends: [cuda, opencl, vulkan]
