"""The figures and the page of a run. Nothing here runs a kernel."""
