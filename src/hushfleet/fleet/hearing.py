"""What a step's broadcasts amount to. Robots in one process that heard the same share the work."""

from collections import defaultdict
from functools import lru_cache
from typing import NamedTuple

from hushfleet.fleet.checkpoints import LEAST_LEAD
from hushfleet.fleet.common_knowledge import CommonKnowledge, Standing
from hushfleet.fleet.facts import News, facts_in
from hushfleet.messages.broadcast import VERSION_HINTS, Broadcast, Snapshot


class Claim(NamedTuple):
    """What a member took to be common knowledge when it spoke."""

    step: int
    digest: int
    standing: Standing | None  # given for repair, and on a radio that loses much
    asks: int | None
    has_snapshot: bool
    has_news: bool

    def against(self, own: CommonKnowledge) -> int:
        """1 if it stands above `own`, -1 if below, and 0 if they agree. By a digest alone, it guesses."""
        if self.standing:
            return (self.standing > own.standing) - (self.standing < own.standing)
        if not own.present:
            return 1
        if self.digest == own.standing.digest:
            return 0
        return 1 if 0 < (self.digest - own.version) % VERSION_HINTS <= VERSION_HINTS // 2 else -1


class Heard(NamedTuple):
    news: dict[int, News]  # by checkpoint
    claims: dict[Claim, int]  # each with a member that made it
    snapshots: list[tuple[Claim, Snapshot]]
    first_step: int
    last_speaker: int | None
    dropped: int


@lru_cache(maxsize=8)
def heard_in(broadcasts: tuple[Broadcast, ...], first_step: int, last_step: int) -> Heard:
    """Broadcasts from outside these steps are dropped."""
    timely = [each for each in broadcasts if first_step <= each.step <= last_step]
    timely.sort(key=lambda each: (each.step, each.sender))
    facts, claims, snapshots = defaultdict(set), {}, []  # type: ignore[var-annotated]
    for broadcast in timely:
        news, claim = _read(broadcast)
        if news:
            facts[broadcast.step + LEAST_LEAD + broadcast.report.early] |= news
        if claim:
            claims[claim] = broadcast.sender
            if claim.has_snapshot:
                snapshots.append((claim, broadcast.report.snapshot))
    return Heard(
        {checkpoint: frozenset(news) for checkpoint, news in facts.items()},
        claims,
        snapshots,
        timely[0].step if timely else last_step,
        timely[-1].sender if timely else None,
        len(broadcasts) - len(timely),
    )


@lru_cache(maxsize=2048)
def _read(broadcast: Broadcast) -> tuple[News, Claim | None]:
    report, claim = broadcast.report, None
    news = facts_in(broadcast.sender, report)
    for digest in report.digest.tolist():
        standing = (
            Standing(not report.unplanned, report.version.item(), digest) if len(report.version) else None
        )
        asks = report.asks.item() if len(report.asks) else None
        claim = Claim(broadcast.step, digest, standing, asks, len(report.snapshot.vertices) > 0, bool(news))
    return news, claim
