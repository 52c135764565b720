"""Stored names that can say what they mean."""

from enum import StrEnum
from typing import Self


class Explained(StrEnum):
    """A member is written as its name and then its `meaning`, in words for the user."""

    meaning: str

    def __new__(cls, name: str, meaning: str = "") -> Self:
        member = str.__new__(cls, name)
        member._value_ = name
        member.meaning = meaning
        return member
