"""Delivered code runs here, under bubblewrap and a supervisor, with limits that hold for the whole process tree."""

from judges.sandbox.confinement import Confinement, Limits, SandboxError
from judges.sandbox.session import Invocation, Ran, Sandbox

__all__ = ["Confinement", "Invocation", "Limits", "Ran", "Sandbox", "SandboxError"]
