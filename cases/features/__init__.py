"""The one description of an operation. Conditions in users' files, groups of failures and a budget's order read it."""
