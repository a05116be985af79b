usage:
  mandatory-flags:
    desc: The kernels run on the machine's own drivers, and matmark must be installed beside Snakemake.
    flags: "--scheduler greedy --keep-going --rerun-incomplete"
  software-stack-deployment:
    conda: true
    apptainer: false
    apptainer+conda: false
  report: true
