"""Benchmarks that time Reknit beside a hand-written loader, in one run."""
