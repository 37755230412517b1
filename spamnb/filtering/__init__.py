"""Learning and classifying mail, as a library."""
