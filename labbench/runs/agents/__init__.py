"""Outside agents, such as aider, which work a study's tasks in the place of our tool loop."""
