"""Where delivered code runs: bubblewrap around a supervisor, with limits that hold for the whole process tree."""

from judges.sandbox.confinement import Confinement, Limits, SandboxError
from judges.sandbox.session import Job, Ran, Sandbox

__all__ = ["Confinement", "Job", "Limits", "Ran", "Sandbox", "SandboxError"]
