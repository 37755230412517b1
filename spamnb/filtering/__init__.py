"""Learning and classifying mail: the use cases, and all their policy.

Raw messages and labels enter through ``spam_filter.SpamFilter``, and verdicts and reports leave. Front ends reach the
store and the model in no other way. It knows nothing of Click or sockets.
"""
