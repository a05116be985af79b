# This machine, with all its cores.
executor: local
cores: all
