"""Learning from a tool, which names languages but may name no domain."""

from collections.abc import Sequence

from latticemt_client.corrections import Correction, Learnt
from latticemt_server.http_front.errors import invalid
from latticemt_server.http_front.exchange import Exchange


async def domain_to_teach(exchange: Exchange, source_lang: str, target_lang: str) -> str:
    """The only domain for these languages and the target's region; empty if there is none.

    An empty source stands for any.
    """
    directions = await exchange.state.directions()
    names = directions.domains(exchange.domain, source_lang, target_lang, in_any_region=False)
    if len(names) > 1:  # one team's edits must not reach another's domain
        raise invalid(f"the domains {', '.join(names)} have these languages; name one, as in /d/{names[0]}/")
    return names[0] if names else ""


async def teach(exchange: Exchange, domain: str, pairs: Sequence[Correction], key: str = "") -> Learnt:
    """Learn `pairs`. The tools know no partial success, so a pair that is refused fails the call."""
    done = await exchange.state.service.learn(exchange.call, domain, pairs, key=key)
    if done.refused:
        raise invalid(f"a translation was not learnt: {done.refused[0].cause}")
    return done
