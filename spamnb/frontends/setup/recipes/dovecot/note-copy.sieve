require ["vnd.dovecot.pipe", "copy", "imapsieve"];
# Dovecot runs this only where the message has stayed in Junk, so that it was copied and not moved.
pipe :copy "spamnb-learn" ["copied"];
