"""Strategies are pure functions from what an experiment has found so far to the jobs that it needs next."""
