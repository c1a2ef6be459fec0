"""Seeded generators of cases, whose answers are computed from the material.

Each is a module with `rows(commission)`, which gives what would be the lines of a `cases.jsonl`. An edition's hash
rests on every byte that they produce, so a released generator never changes: write a new one.
"""
