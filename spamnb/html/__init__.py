"""What a reader sees of an HTML part.

Its source enters ``read``, and a ``Page`` leaves, with the visible text, the hidden text, the links and the markup.
This is no browser. A wrong guess is safe both ways, because hidden text is scored apart, and passages see through
visible filler.
"""

from spamnb.html.page import Page, read

__all__ = ["Page", "read"]
