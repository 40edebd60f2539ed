"""Learned symbols: the vocabulary, and what each protocol rewards a speaker for.

Symbol 0 is silence. Symbols 1 and 2 are one bit wide, 3 to 6 two bits, and each bit has a cost, so a
speaker learns how often to speak and how widely. Arrays run [agents, rows]; `heard` adds a last axis of
speakers, in which a robot hears itself too.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from hushfleet.messages.broadcast import Broadcast

BITS = np.array([0, 1, 1, 2, 2, 2, 2])
VOCABULARY = len(BITS)
SILENCE = 0
INFLUENCE_WEIGHT = 0.1

# How agents would have taken a step, had they heard other symbols [agents, variants, rows, speakers]:
# the logarithms of their action probabilities [agents, variants, rows, actions], and their confusion.
Respond = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]


class Exchange(NamedTuple):
    """The symbols that were heard at one step, and how they came about."""

    symbols: np.ndarray  # [speakers, rows]
    probabilities: np.ndarray  # [speakers, rows, VOCABULARY]
    reached: np.ndarray  # bool [listeners, rows, speakers]
    rewards: np.ndarray  # [agents, rows]: the environment's, for the step in which they were heard

    def heard(self) -> np.ndarray:
        return (self.symbols.T * self.reached).astype(np.uint8)


def symbol_of(broadcast: Broadcast) -> int:
    """Anything but one symbol of the vocabulary counts as silence."""
    return (
        int(broadcast.symbol[0])
        if len(broadcast.symbol) == 1 and broadcast.symbol[0] < VOCABULARY
        else SILENCE
    )


class Signalling(NamedTuple):
    """`reward` gives each speaker's reward [agents, rows] for the symbol that it sent."""

    reward: Callable[[Exchange, Respond], np.ndarray]
    training_bytes: int = 0  # what a robot must broadcast at each step for its teammates' rewards
    learns: bool = True  # if not, speakers draw their symbols evenly, whatever they see

    def rewards(self, exchange: Exchange, respond: Respond, bit_cost: float) -> np.ndarray:
        return self.reward(exchange, respond) - bit_cost * BITS[exchange.symbols]


def _group_calm(exchange: Exchange, respond: Respond) -> np.ndarray:
    """Minus the team's mean confusion."""
    _, levels = respond(exchange.heard()[:, None])
    return np.broadcast_to(-levels[:, 0].mean(axis=0), exchange.symbols.shape)


def _own_regret(exchange: Exchange, respond: Respond) -> np.ndarray:
    """Minus the confusion that the best own symbol, in hindsight, would have saved."""
    agents = np.arange(len(exchange.symbols))
    variants = np.repeat(exchange.heard()[:, None], VOCABULARY, axis=1)
    variants[agents, :, :, agents] = np.arange(VOCABULARY)[:, None]
    _, levels = respond(variants)
    return levels.min(axis=1) - np.take_along_axis(levels, exchange.symbols[:, None], axis=1)[:, 0]


def influence(exchange: Exchange, respond: Respond) -> np.ndarray:
    """Over listeners, the KL divergence of their policy from what it is on average."""
    rewards, heard = np.zeros(exchange.symbols.shape), exchange.heard()
    for speaker, (symbols, probabilities) in enumerate(
        zip(exchange.symbols, exchange.probabilities, strict=True)
    ):
        variants = np.repeat(heard[:, None], VOCABULARY, axis=1)
        variants[..., speaker] = np.arange(VOCABULARY)[:, None] * exchange.reached[:, None, :, speaker]
        log_policies, _ = respond(variants)
        marginal = (np.exp(log_policies) * probabilities.T[..., None]).sum(axis=1)
        given = log_policies[:, symbols, np.arange(len(symbols))]
        divergence = (np.exp(given) * (given - np.log(marginal + 1e-30))).sum(axis=-1)
        rewards[speaker] = np.delete(divergence, speaker, axis=0).sum(axis=0)
    return rewards


def _reward_and_influence(exchange: Exchange, respond: Respond) -> np.ndarray:
    """As in Jaques et al. 2019. Influence alone rewards any symbol that sways a listener, true or not."""
    return exchange.rewards + INFLUENCE_WEIGHT * influence(exchange, respond)


NOISE = Signalling(lambda exchange, respond: np.zeros(exchange.symbols.shape), learns=False)
INFLUENCE = Signalling(_reward_and_influence)
EMERGENT_SELF = Signalling(_own_regret)
EMERGENT_GROUP = Signalling(_group_calm, training_bytes=4)  # its confusion
