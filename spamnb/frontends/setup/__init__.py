"""Configurations for mail systems. Their texts are in recipes/."""
