"""Nightly work: when a schedule is due, and what it then queues."""
