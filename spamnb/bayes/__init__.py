"""The mathematics. Knows nothing of mail, SQL or Click."""
