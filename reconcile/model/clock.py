"""Times, which are always stored as RFC 3339 in UTC."""

from datetime import UTC, datetime

import msgspec


def parse_time(text: str) -> datetime:
    """Raises ValueError unless `text` is an RFC 3339 time with an offset."""
    try:
        moment = msgspec.convert(text, datetime)
        if moment.tzinfo:
            return moment.astimezone(UTC)
    except (msgspec.ValidationError, OverflowError, UnicodeEncodeError):
        pass
    raise ValueError(f"{text[:40]!r} is not a time with a zone. Write it like 2030-06-01T00:00:00Z.")


def format_time(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat().replace("+00:00", "Z")


class Clock:
    """The real time, and the time that a simulation asks for."""

    def __init__(self, simulated: datetime | None = None) -> None:
        self.real = datetime.now(UTC)
        self.now = simulated or self.real.replace(microsecond=0)
        self.stamp = format_time(self.now)

    def is_future(self, time: str) -> bool:
        return parse_time(time) > self.now

    def has_really_passed(self, time: str) -> bool:
        """A simulated date can delay a release, but never bring one forward."""
        return parse_time(time) <= min(self.now, self.real)
