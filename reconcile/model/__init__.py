"""The records, reports and small value types that every other folder shares."""
