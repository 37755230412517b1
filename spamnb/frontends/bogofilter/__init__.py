"""spamnb-bogofilter, which takes bogofilter's command line."""

from spamnb.frontends.bogofilter.process import main

__all__ = ["main"]
