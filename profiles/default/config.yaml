# Snakemake reads this file by itself, beside any --profile.

# A killed run resumes with no further flag. matmark locks each run in a way that ends with its process.
rerun-incomplete: true
nolock: true

# One job's failure does not keep the others from measuring.
keep-going: true

# The default scheduler solves an integer program at every step, and would do so beside a benchmark.
scheduler: greedy

# All but `source-cache`, which would lie in the home folder. That can be read-only.
shared-fs-usage:
  [persistence, input-output, software-deployment, sources, storage-local-copies]
