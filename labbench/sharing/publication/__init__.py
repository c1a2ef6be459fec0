"""Publications: what may leave the lab, as a static site under a seal."""
