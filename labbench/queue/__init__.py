"""Jobs: queueing them, placing them on machines, working one, and the schedules that add them."""
