# Every top-level key and every key of an experiment that format version 1 had for one machine.
run: released
devices: [cpu]
each_gpu: false
kernel_dirs: [kernels]
budget_s: 5
sample_s: 0.01
sittings: 1
timeout_s: 60
tune_s: 0.01
flush_cache: false
keep_outputs: false
ceilings: false
only: null
size: null
retry: null
figures: []
experiments:
  - name: mine
    op: gemm
    dtype: int32
    shapes: [8, {m: 3, n: 4, k: 5}]
    seeds: {a: 1, b: 2, c: 3}
    values: {integers: [0, 9]}
    layouts: [rrr, ccc]
    alpha: 2
    beta: -1
    variants: [plain]
    always: [plain]
    backends: [cpu]
    sweep: {batch: [4]}
    tune: false
    keep_outputs: true
    sample_s: 0.01
    sittings: 1
