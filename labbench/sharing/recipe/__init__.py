"""A folder with which to deploy exactly what a run measured."""
