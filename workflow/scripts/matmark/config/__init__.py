"""The configuration: checked as a whole before any job starts, and read into typed objects."""
