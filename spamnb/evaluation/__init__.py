"""Measuring the filter on labelled mail."""
