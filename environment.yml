# As it stands, this is the environment for x86-64 Linux without an NVIDIA driver.
# `make env` keeps (or uncomments) each line whose [tag] fits the machine, and drops the other tagged lines.
name: matmark
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - pip=26.2
  - numpy=2.5
  - scipy=1.16
  - pandas=3.0
  - seaborn=0.13
  - matplotlib-base=3.11
  - beautifulsoup4=4.15
  - fonttools=4
  - cloudpickle=3.1
  - jinja2=3.1
  - jsonschema=4.26
  - ml_dtypes=0.5
  - msgspec=0.21
  - psutil=7.2
  - pyyaml=6.0
  - tabulate=0.10
  - rich=15.0
  - threadpoolctl=3.7

  # CPU
  - c-compiler=2.0
  # - llvm-openmp  # [osx]

  # OpenCL
  - pyopencl=2026.1
  - clblast=1.5  # [x86_64]
  - intel-opencl-rt=2026.2  # [linux-64]
  - ocl-icd-system=1.0  # [linux]
  # - ocl_icd_wrapper_apple  # [osx]

  # Vulkan
  - cffi=2.1
  - shaderc=2026.3
  - libvulkan-loader=1.4
  - vulkan-validation-layers=1.4  # [linux-64]
  - mesa-lavapipe=26.2  # [linux]
  # - moltenvk  # [osx]

  # CUDA. NVRTC is always here, so that the tests compile the kernels without a GPU.
  - cupy-core>=13.6,<15  # [linux]
  - cuda-pathfinder=1  # [linux]
  - cuda-nvrtc  # [linux]
  - cuda-cudart-dev  # [linux]
  - nvidia-ml-py=13  # [linux]
  - cuda-version=13.0  # [cuda13-compiler]
  # - cuda-version=12.9  # [cuda12-compiler]
  # - libcublas  # [cublas]

  # Tests and linters
  - pytest=9.1
  - hypothesis=6.170
  - ruff=0.16
  - mypy=1.20

  - pip:
      - snakemake[reports]==9.27.2
      - snakemake-executor-plugin-slurm==2.8.0
      - snakemake-executor-plugin-cluster-generic==1.0.9
      - snakefmt==2.1.0
      - cuda-bindings==13.0.*  # [cuda13-compiler]
      # - cuda-bindings==12.9.*  # [cuda12-compiler]
      - vulkan==1.3.275.1
      - hatchling==1.*
      - editables==0.*
      - import-linter==2.18.*
      - pytest-xdist==3.*
      - types-PyYAML==6.*
      - types-tabulate==0.10.*
