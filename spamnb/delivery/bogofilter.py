"""The entry point that an earlier spamnb-bogofilter script names."""

from spamnb.frontends.bogofilter import main

__all__ = ["main"]
