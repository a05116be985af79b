source: tensor_bytes.cu
launcher: tensor_bytes.py
op: gemm
since: "0.2"
builds_on: tensor
dtypes: [uint8, {a: uint8, b: uint32}, {a: uint32, b: uint8}, int8]
layouts: any
args: [alpha, beta]
large_operands: true
engine: matrix
ceiling: [{when: element_bytes + element_bytes_b > 2, unit: matrix_uint8, products: 4}, {unit: matrix_uint8}]
requires: [compute_capability >= 80]
# 0 leaves a choice to the launcher. WGMMA: 0 takes the mma.sync path on Hopper too.
params: {WGMMA: 1, BN: 0, CLUSTER: 0, SPLITS: 0, BAND: 8, SCRATCH_MIB: 0}
presets:
  - when: element_bytes != element_bytes_b  # the words' four planes make a wide B, which a low band spans at once
    params: {BAND: 4}
tuning: {BN: [0, 128, 256], CLUSTER: [1, 2], SPLITS: [0, 1, 2], BAND: [4, 8, 16]}
