from .rates import calc

__all__ = ["calc"]
