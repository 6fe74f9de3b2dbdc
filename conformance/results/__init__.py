"""The record of a run, with a row for each check, and all that is a query on it. Only this knows a stored format."""
