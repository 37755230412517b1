"""The entry point that an earlier spamnb-hook script names."""

from spamnb.frontends.hook import main

__all__ = ["main"]
