require ["vnd.dovecot.pipe", "copy", "imapsieve", "environment", "variables", "special-use"];
# Throwing spam away, or filing it under Junk, does not make it ham.
if environment :matches "imap.mailbox" [@{not_ham}] {
  stop;
}
# Nor does moving it to what some client calls Junk or Trash. This takes the first level below any INBOX.
if environment :matches "imap.mailbox" ["INBOX.*.*", "INBOX/*/*", "INBOX.*", "INBOX/*", "*.*", "*/*", "*"] {
  if string :is "${1}" [@{junk_and_trash}] {
    stop;
  }
}
if allof (environment :matches "imap.mailbox" "*", specialuse_exists "${1}" "\\Trash") {
  stop;
}
pipe :copy "spamnb-learn" ["ham"];
