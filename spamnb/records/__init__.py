"""Learning and classifying records whose columns are attributes, as a library."""
