"""What is read in a message.

A parsed message enters ``tokenizer``, and its tokens leave. ``body``, ``fields``, ``links`` and ``sender`` each read
one part of it, and ``origins`` says which part a token came from.
"""
