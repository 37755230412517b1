"""Learning and classifying records whose columns are attributes.

Tables and dict rows enter. Named models in a store, and each record's class probabilities, leave.
"""
