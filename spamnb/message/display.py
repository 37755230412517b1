"""Which of a message's parts a mail client shows."""

from itertools import islice

from spamnb.message import limits
from spamnb.message.mime import Part

_BODY_TYPES = ("text/plain", "text/html", "text/calendar", "text/enriched")


class Display:
    """A message's parts, sorted as a client would, each list in the order of the message."""

    def __init__(self, root: Part) -> None:
        self.parts: list[Part] = [root]
        self.shown: list[Part] = []
        self.alternatives: list[Part] = []
        """Text that another alternative is shown in place of."""
        self.attached: list[Part] = []
        """Text that a reader would have to open, or that only some clients find."""
        self.enclosed: list[Part] = []
        """The forwarded messages that are shown."""
        self.limits_reached: set[str] = set()
        self._has_doubtful_boundary = False
        self._sort(root, self.shown, 0)
        if self._has_doubtful_boundary:
            self.attached += self._other_texts(root)

    def _sort(self, part: Part, texts: list[Part], depth: int) -> None:
        if twin := part.by_last_fields():
            if part.is_container or twin.is_container:
                self._has_doubtful_boundary = True
            elif _is_text(twin) or twin.is_html:
                self.attached.append(twin)
        if not part.is_container:
            if _is_text(part):
                texts.append(part)
            elif part.is_html:
                self.attached.append(part)
            return
        children = self._children(part, depth)
        self._has_doubtful_boundary |= not children or part.header("content-type").lower().count("boundary=") > 1
        if not children:  # it is broken, but its words are still there to be read
            texts.append(part)
        elif part.media_type == "multipart/alternative":
            self._choose(children, texts, depth + 1)
        elif not part.media_type.startswith("multipart/"):
            self.enclosed += children if texts is not self.attached else ()
            self._sort(children[0], texts, depth + 1)
        else:
            root = _root(part, children)
            for child in children:
                is_shown = _is_shown(child, child is root, part)
                self._sort(child, texts if is_shown else self.attached, depth + 1)

    def _children(self, part: Part, depth: int) -> list[Part]:
        room = max(limits.PARTS - len(self.parts), 0) if depth < limits.NESTING else 0
        remaining = part.children()
        children = list(islice(remaining, room))
        self.parts += children
        if next(remaining, None) is None:
            return children
        # No limit may hide the body, so the rest is searched without regard to its structure.
        self.limits_reached.add("parts" if depth < limits.NESTING else "nesting")
        pieces = part.salvaged(children[-1].end if children else part.start)
        return children + [Part([], p.data, p.start, p.end) if p.is_container else p for p in pieces]

    def _other_texts(self, root: Part) -> list[Part]:
        """What a client would also find, if it made out a boundary that is declared wrongly, twice or not at all."""
        known = {part.start for part in self.parts}
        pieces = (piece for piece in root.salvaged(root.start) if piece.start not in known and piece.is_described)
        return [piece for piece in pieces if _is_text(piece) or piece.is_html]

    def _choose(self, alternatives: list[Part], texts: list[Part], depth: int) -> None:
        """Clients show the last alternative that has HTML or, failing that, the last that has text."""
        contents: list[list[Part]] = [[] for _ in alternatives]
        for alternative, found in zip(alternatives, contents, strict=True):
            self._sort(alternative, found, depth)
        chosen = max(reversed(contents), key=_richness)
        for found in contents:
            if found is chosen:
                texts += found
            elif texts is self.attached or [part.media_type for part in found] == ["text/calendar"]:
                self.attached += found  # an invitation comes as an alternative, but does not repeat the text
            else:
                self.alternatives += found


def _is_text(part: Part) -> bool:
    return part.media_type.startswith(("text/", "message/"))


def _richness(texts: list[Part]) -> tuple[bool, bool, bool]:
    types = {part.media_type for part in texts}
    return "text/html" in types, "text/plain" in types, bool(types)


def _root(parent: Part, children: list[Part]) -> Part:
    """The first part, unless a multipart/related names another."""
    start = parent.media_type == "multipart/related" and parent.parameters.get("start", b"").decode("latin-1")
    return next((each for each in children if start and each.header("content-id") == start), children[0])


def _is_shown(part: Part, is_root: bool, parent: Part) -> bool:
    if parent.media_type == "multipart/related":  # the others are what its root refers to
        return is_root
    if part.is_attachment:
        return False
    return is_root or part.is_container or (part.media_type in _BODY_TYPES and not part.filename)
