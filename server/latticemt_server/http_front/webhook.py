"""Weblate's webhook, through which a saved edit is learnt."""

from hashlib import sha256

from standardwebhooks.webhooks import EmptyWebhookSecretError, Webhook, WebhookVerificationError

from latticemt.formats.plurals import Plurals, plurals_of, usual_rule
from latticemt_client.corrections import Correction
from latticemt_client.errors import SettingsError
from latticemt_server.calls import RequestError
from latticemt_server.http_front.directions import language_tag
from latticemt_server.http_front.exchange import Exchange
from latticemt_server.http_front.fields import Fields, json_object
from latticemt_server.http_front.native import NATIVE
from latticemt_server.http_front.teaching import domain_to_teach, teach

_BY_A_PERSON = {
    "Translation added",
    "Translation changed",
    "Translation approved",
    "Translation reverted",
    "Suggestion accepted",
}
"""The actions that are learnt. Automatic translations, uploads and drafts marked for editing are not."""


def verifier(secret: str) -> Webhook:
    try:
        return Webhook(secret)
    except ValueError, EmptyWebhookSecretError:
        raise SettingsError(
            "webhook-secret must be base64; make one with `openssl rand -base64 32`"
        ) from None


def _corrections(change: Fields, language: str) -> list[Correction]:
    sources, targets, context = change.texts("source"), change.texts("target"), change.text("context", "")
    if len(sources) < 2:
        return [Correction(source, target, context) for source, target in zip(sources, targets, strict=False)]
    plurals = plurals_of(usual_rule(language))
    plurals = plurals if plurals and plurals.forms == len(targets) else Plurals(len(targets), 0, True)
    forms = enumerate(zip(plurals.sources(sources[0], sources[-1], True), targets, strict=True))
    return [Correction(source, target, context, form=form) for form, (source, target) in forms]


@NATIVE.route("POST", "/weblate/webhook", "Learn", access="signature")
async def webhook(exchange: Exchange) -> object:
    headers, secret = exchange.request.headers, exchange.state.config.webhook_secret
    if secret is None:
        raise RequestError("PERMISSION_DENIED", "the server takes no webhook; start it with --webhook-secret")
    try:
        verifier(secret).verify(exchange.body, dict(headers), json_parse=False)
    except WebhookVerificationError as error:
        reason = f"the signature is refused ({error}); give Weblate the same secret, and check both clocks"
        raise RequestError("PERMISSION_DENIED", reason) from None
    exchange.call.is_signed, change = True, Fields(json_object(exchange.body))
    if change.text("action", "") not in _BY_A_PERSON or "target" not in change:
        return {"learnt": 0, "reason": "only a person's finished translations are learnt"}
    language = language_tag(change.text("translation"))
    if not (domain := await domain_to_teach(exchange, "", language)):
        return {"learnt": 0, "reason": f"no domain here translates into {language}"}
    pairs = [each for each in _corrections(change, language) if each.target.strip()]
    done = await teach(exchange, domain, pairs, sha256(headers["webhook-id"].encode()).hexdigest())
    return {"learnt": done.learnt}
