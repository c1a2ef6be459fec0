"""Resúmenes de gastos."""
