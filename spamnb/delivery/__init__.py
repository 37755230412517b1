"""What the scripts of an earlier install import. Updating an editable install in place does not rewrite them."""
