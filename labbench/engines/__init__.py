"""Engines: the programs and endpoints that answer, and the one client that speaks to all of them."""
