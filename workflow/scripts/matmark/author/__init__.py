"""A kernel author's loop: files to start from, and one kernel measured beside its peer."""
