"""What to compute: cases, their inputs, their references and the errors that they may have."""
