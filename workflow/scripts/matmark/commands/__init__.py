"""The commands of `matmark`. Each module has its help as its docstring, `add_arguments` and `run`."""
