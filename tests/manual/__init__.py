"""Finds the code blocks of the manual, and runs them."""
