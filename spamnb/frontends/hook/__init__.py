"""spamnb-hook, the filter for procmail, maildrop and Sieve."""

from spamnb.frontends.hook.process import block_on_streams, main

__all__ = ["block_on_streams", "main"]
