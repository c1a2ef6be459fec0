"""Expense claims, kept in SQLite."""
