"""Tables in; figures, the page and comparisons out. Nothing here runs a kernel."""
