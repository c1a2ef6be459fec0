"""This package holds what learns from an edition's practice cases: the classifier, and the nearest examples."""
