"""Which variants exist, and how each one turns a problem into kernel launches."""
