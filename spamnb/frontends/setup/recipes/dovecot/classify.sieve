# Mail is tagged before a user's own rules, so that they can test the tag.
require "vnd.dovecot.filter";
filter "spamnb-classify";
