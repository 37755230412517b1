require ["vnd.dovecot.pipe", "copy", "imapsieve", "environment", "variables", "special-use"];
# Throwing spam away, or filing it under Junk, does not make it ham.
if environment :matches "imap.mailbox" [@{not_ham}] {
  stop;
}
if environment :contains "imap.mailbox" ["spam", "junk"] {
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
# Dovecot runs this for a copy too, and then runs note-copy.sieve. A copy to the inbox is a rescue all the same.
if environment :is "imap.mailbox" "INBOX" {
  pipe :copy "spamnb-learn" ["ham"];
} else {
  pipe :copy "spamnb-learn" ["left"];
}
