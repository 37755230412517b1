"""The spamnb command."""
