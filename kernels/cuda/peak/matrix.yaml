# uint32 stands for bytes, and float32 for TF32.
source: mma.cu
launcher: matrix.py
op: peak
dtypes: [uint32, float16, bfloat16, float32, float64]
engine: matrix
layouts: [rcr]
args: [alpha]
params: {WGMMA: 1}
requires:
  - 80 <= compute_capability <= 90 or 120 <= compute_capability <= 121 # the others' peak takes other instructions
  - m % 128 == 0 and n % 256 == 0
