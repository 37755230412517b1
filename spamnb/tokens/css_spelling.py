"""CSS respelt plainly, where the parser's engine would read it otherwise than a browser does."""

import re
import sys

from spamnb.tokens import css_syntax
from spamnb.tokens.css_syntax import BARE_URL, BROKEN_STRING, ESCAPE, LITERAL, SPACE, STRING

# What stands on either side is taken in where it could make a new token, as in <!-\-a and 1\65+1.
_ESCAPED_NAME = rf"-?(?>{ESCAPE}[\w-]*+)++(?:\+\d)?"
_KEYWORD = r"(?>-?[a-zA-Z])++"
_AT_KEYWORD = rf"[{SPACE}]*+@(?:--|-?(?:[a-z_]|[^\0-\x7f]|{ESCAPE}))"
_LITERAL_BY_KIND = f"(?P<url>{BARE_URL})|(?P<broken>{BROKEN_STRING})|{LITERAL}"


def plain(block: str) -> str:
    """Return a block's declarations in lower case, with no comments, at-rules or escaped keywords.

    Unquoted URLs are emptied, and a string that the end of a line breaks becomes a mark that no value may hold.

    >>> plain("@x{}Color:/**/red;background:url(/*)")
    'color: red;background:url()'
    """
    # To Python, but not to CSS, the Kelvin sign is a capital k and a vertical tab is a space.
    block = unescaped(block).replace("\N{KELVIN SIGN}", "_").replace("\v", "?")
    block = css_syntax.uncommented(block.lower())
    may_break_a_string = ("'" in block or '"' in block) and not block.isprintable()
    if may_break_a_string or "url(" in block:
        block = re.sub(_LITERAL_BY_KIND, _stand_in, block)
    if "@" in block and "}" in block:
        block = ";".join(_after_at_rules(statement) for statement, _ in css_syntax.split(block, ";"))
    return block


def _stand_in(literal: re.Match[str]) -> str:
    return "()" if literal["url"] else "?" if literal["broken"] else literal[0]


def _after_at_rules(statement: str) -> str:
    """An at-rule ends with its own block, so a declaration may follow with no semicolon between."""
    if "@" not in statement:
        return statement
    pieces, depth, is_in_rule = css_syntax.split(statement, "{}"), 0, False
    for at, (text, brace) in enumerate(pieces):
        if not is_in_rule and not re.match(_AT_KEYWORD, text):
            return "".join(map("".join, pieces[at:]))
        is_in_rule = (brace, depth) != ("}", 1)
        depth = depth + 1 if brace == "{" else max(depth - 1, 0)
    return ""


def unescaped(text: str) -> str:
    r"""Return a text with no escapes in its keywords. Other escapes stay, since some keep a name from being a number.

    >>> print(unescaped(r"displ\61 y:table\-cell;opacity:\30"))
    display:table-cell;opacity:\30
    """
    return re.sub(_ESCAPED_NAME, _respelt, text) if "\\" in text else text


def strings(value: str) -> list[str]:
    r"""Return the text of each string in a value, other than a URL.

    >>> strings(r'"p\69 lls" url("a.png")')
    ['pills']
    """
    quoted = filter(None, re.findall(rf"url\(\s*+(?:{STRING})|({STRING})", value))
    # An escaped line break is nothing at all.
    return [re.sub(ESCAPE, _character, each[1:].removesuffix(each[0]).replace("\\\n", "")) for each in quoted]


def _respelt(name: re.Match[str]) -> str:
    spelling = name[0]
    if re.fullmatch(_KEYWORD, decoded := re.sub(ESCAPE, _character, spelling)):
        return decoded
    # After an escape, "url" could pass for a name of its own. One more escape prevents that.
    return f"{spelling[:-1]}\\{spelling[-1]}" if spelling[-3:].lower() == "url" else spelling


def _character(escape: re.Match[str]) -> str:
    spelling = escape[0][1:]
    return chr(min(int(spelling, 16), sys.maxunicode)) if spelling[0] in "0123456789abcdefABCDEF" else spelling
