"""A run on disk: what was asked for, what is planned, what is measured, and the tables made of it."""
