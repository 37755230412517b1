"""What a training run did."""

from dataclasses import dataclass, field

from spamnb.filtering.mail import TokenizedMessage


@dataclass
class Report:
    """What a training run did with its messages."""

    ham: int = 0
    spam: int = 0
    moved: int = 0
    """They had been learned under the other label."""
    relearned: int = 0
    """They had been learned by an older tokenizer."""
    known: int = 0
    confirmed: int = 0
    """Logged verdicts that were learned along with corrections. The other figures leave them out."""
    conflicts: list[str] = field(default_factory=list)
    """The sources of those that were left alone, because a correction gave them the other label."""
    contradictions: list[str] = field(default_factory=list)
    """The sources of those that this run gave both labels. They are learned as ham, the safer mistake."""
    replayed: bool = False
    run: int | None = None
    """Its number in the history, if it changed anything."""
    undoable_run: int | None = None
    """The same, if it did more than renew tokens, which cannot be taken back."""
    given: int = 0
    refused: list[tuple[str, str]] = field(default_factory=list)
    """The source of each that is not to be learned, with the reason."""
    errors: int = 0
    """How many of those were refused because of a fault."""

    def note_refused(self, message: TokenizedMessage) -> None:
        self.refused.append((message.source, message.refusal))
        self.errors += message.is_unread

    def add(self, other: "Report") -> None:
        """Take in the figures of another layer's run."""
        for name in ("ham", "spam", "moved", "relearned", "known", "confirmed", "given", "refused", "errors"):
            setattr(self, name, getattr(self, name) + getattr(other, name))
