"""Running a variant on a case: in a process of its own, timed by one loop, and verified."""
