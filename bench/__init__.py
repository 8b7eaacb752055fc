"""Benchmarks that time Reknit beside a baseline, in one run."""
