"""GTUBE, the string that every spam filter agrees to call spam, so that a mail system can be tried end to end.

It is spam with any store or none. It is never learned, or the words around it would be taken for spam's.
"""

from spamnb.filtering.scoring.verdicts import Classification
from spamnb.labels import SPAM
from spamnb.tokens.tokenizer import Reading

RULE = "gtube"
RESULT = Classification(SPAM, 1.0, 100.0, rule=RULE)
MEANING = "it holds the GTUBE test string"
REFUSAL = "holds the GTUBE test string, which is never learned"
_STRING = "xjs*c4jdbqadn1.nsbn3*2idnen*gtube-standard-anti-ube-test-email*c.34x"


def is_in(reading: Reading) -> bool:
    """Return whether a message's text holds it, shown or not."""
    return any("c4jdbqadn1" in words and _STRING in "".join(words) for words in (*reading.texts, reading.preview))
