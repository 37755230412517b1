"""Plain text, and what can be found in it.

Strings enter. ``disguises`` gives them as a reader sees them, and ``words`` splits them. ``autolinks`` finds their
links, ``urls`` says where one leads, and ``domains`` says who owns that host. It knows nothing of mail or HTML.
"""
