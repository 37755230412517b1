"""The ``spamnb`` command.

Arguments enter and text leaves. Each module holds the commands of one job, and ``main`` imports only the one that runs.
"""
