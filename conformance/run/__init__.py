"""Selecting cases, ordering them, and asking them on several workers or boards. It writes rows, and counts nothing."""
