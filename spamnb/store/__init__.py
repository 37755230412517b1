"""The schema, its migrations, and reading and writing counts. Knows nothing of mail or Click."""
