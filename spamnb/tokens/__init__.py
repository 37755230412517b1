"""What is read in a message.

A parsed message enters ``tokenizer``, and its tokens leave. The other modules each read one origin: the words, the
header fields, the sender, the links and the HTML.
"""
