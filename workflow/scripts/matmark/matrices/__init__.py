"""Readers of users' matrix files. A matrix counts by its values, so none of this is part of a row's id."""
