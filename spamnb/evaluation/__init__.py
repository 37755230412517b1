"""Measuring the filter.

Labelled mail enters, and runs through a ``StoreHandle`` on a scratch store. Figures, plots and a report leave.
"""
