"""Invoices for a co-working space."""
