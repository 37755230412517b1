# Spam is filed after a user's own rules, so that they win.
require ["fileinto", "mailbox"];
if header :matches "X-Spamnb" "spam;*" {
  fileinto :create @{junk};
}
