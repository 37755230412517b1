"""Rows of text cells from ARFF, Weka's format."""

import re
from collections.abc import Iterable, Iterator
from itertools import takewhile

from spamnb.errors import InputError

# Every value is wanted as it was typed. The library knows no dates, either.
_NOT_NOMINAL = re.compile(r"""(?i)^@attribute\s+('.*?'|".*?"|\S+)\s+(?:numeric|real|integer|string|date)\b.*""")
_NUMERIC = re.compile(r"""(?i)@attribute\s*('.*?'|".*?"|\S+)\s+(?:numeric|real|integer)\b""")
_KEYWORD = re.compile(r"^(@\w+)\s*")
_VALUE = r"""(?:'(?>[^'\\]|\\.)*+'|"(?>[^"\\]|\\.)*+"|[^\s,{}%'"][^\s,{}%]*+)"""
_BEFORE_COMMENT = re.compile(rf"(?>{_VALUE}|[\s,{{}}])*+(?=%)")
_NOMINAL = re.compile(rf"(?i)(@attribute\s+{_VALUE})\s*\{{(.*)\}}")
_INSTANCE_WEIGHT = re.compile(r",\s*\{[\d.]+\}$")


def is_arff(lines: Iterable[str]) -> bool:
    """Return whether the first line that is no comment declares a relation."""
    top = next((line for line in map(str.strip, lines) if line and not line.startswith("%")), "")
    return top.lower().startswith("@relation")


def kinds(lines: Iterable[str]) -> list[str]:
    """Return ``numeric`` or ``categorical`` for each attribute."""
    header = takewhile(lambda line: not line.lower().startswith("@data"), map(str.strip, lines))
    return [
        "numeric" if _NUMERIC.match(line) else "categorical" for line in header if line.lower().startswith("@attribute")
    ]


def rows(lines: Iterable[str], name: str) -> Iterator[tuple[int, list[str]]]:
    """Yield the attributes' names and then each instance, with their line numbers. Raises InputError for a bad line."""
    import arff

    number = 0

    def tidied() -> Iterator[str]:
        nonlocal number
        for number, line in enumerate(map(str.strip, lines), 1):
            if "%" in line and (code := _BEFORE_COMMENT.match(line)):
                line = code[0].rstrip()
            if _INSTANCE_WEIGHT.search(line[-40:]):
                raise InputError(f"{name}, line {number}: rows cannot have weights; remove them, or repeat the row")
            if line.lower().startswith("@relation"):
                line = "@relation table"  # its name is of no use, and may be one that the library refuses
            if nominal := _NOMINAL.fullmatch(line):
                line = f"{nominal[1]} {{{_with_commas(nominal[2])}}}"
            elif not line.startswith(("@", "{")):
                line = _with_commas(line)
            yield _NOT_NOMINAL.sub(r"@attribute \1 string", _KEYWORD.sub(r"\1 ", line))

    try:
        relation = arff.load(tidied(), return_type=arff.DENSE_GEN)
        yield number, [attribute.strip() for attribute, _ in relation["attributes"]]
        for values in relation["data"]:
            yield number, ["?" if value is None else str(value).strip() for value in values]
    except arff.ArffException as error:
        raise InputError(f"{name}, line {number}: {_CAUSES.get(type(error).__name__, 'not valid ARFF')}") from error
    except ValueError as error:
        if isinstance(error, InputError | UnicodeError):
            raise
        raise InputError(f"{name}, line {number}: a backslash within quotation marks must be doubled") from error


def _with_commas(values: str) -> str:
    """Weka also takes spaces and tabs for separators."""
    return (
        values
        if "," in values or not re.fullmatch(rf"(?>\s*{_VALUE})++\s*", values)
        else ",".join(re.findall(_VALUE, values))
    )


_CAUSES = {
    "BadAttributeName": "an attribute is declared twice",
    "BadAttributeFormat": "an attribute needs a name, in quotation marks if it has spaces, and then a type",
    "BadAttributeType": "an attribute must be nominal, numeric, a string or a date",
    "BadDataFormat": "the row does not have one value for each attribute",
    "BadNominalValue": "a value is not among those that its attribute declares",
    "BadLayout": "not ARFF, which has @relation, each @attribute, @data, and rows with no quotation mark left open",
}
