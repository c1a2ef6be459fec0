"""Pre-registered studies: an edition of tasks in repositories, run by two arms that differ in one thing."""
