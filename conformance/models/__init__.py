"""Turning a user's model into cases."""
