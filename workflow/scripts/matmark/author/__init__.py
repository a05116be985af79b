"""A kernel author's loop: files to start from, and kernels checked, or measured beside their peer."""
