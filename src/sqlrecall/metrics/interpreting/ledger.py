"""Keeps count of a question's words, so that none is passed over."""

from collections.abc import Iterable

from sqlrecall.question.question import Question, Token


class NotUnderstood(Exception):
    """Some words have no sure meaning here. A model may still know."""

    def __init__(self, *tokens: Token, choices: Iterable[str] = ()) -> None:
        super().__init__(", ".join(token.text for token in tokens))
        self.choices = tuple(dict.fromkeys(choices))


class Ambiguous(NotUnderstood):
    """Some words have several meanings, and only the person who asked can choose."""


class Ledger:
    def __init__(self, question: Question) -> None:
        self.question = question
        self.spoken = [token for token in question.tokens if not token.is_silent]
        self.left = list(self.spoken)

    def claim(self, *tokens: Token | None) -> None:
        starts = {token.start for token in tokens if token}
        self.left = [token for token in self.left if token.start not in starts]

    def having(self, *roles: str) -> list[Token]:
        return [token for token in self.left if token.role in roles]

    def take(self, *roles: str) -> list[Token]:
        found = self.having(*roles)
        self.claim(*found)
        return found

    def before(self, token: Token) -> Token | None:
        return next((t for t in reversed(self.spoken) if t.end <= token.start), None)

    def after(self, token: Token) -> Token | None:
        return next((t for t in self.spoken if t.start >= token.end), None)

    def between(self, one: Token, other: Token) -> list[Token]:
        """With the silent ones."""
        start, end = min(one.end, other.end), max(one.start, other.start)
        return [token for token in self.question.tokens if start <= token.start < end]

    def are_listed(self, one: Token, other: Token) -> bool:
        """Whether "and", a comma or "versus" stands between the two."""
        return any(t.role in ("and", ",", "versus") for t in self.between(one, other))

    def close(self) -> None:
        if self.left:
            raise NotUnderstood(*self.left)
