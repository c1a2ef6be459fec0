"""labbench is an application. Its interfaces are the command line and the REST API, not these modules."""

__version__ = "0.3.0"
