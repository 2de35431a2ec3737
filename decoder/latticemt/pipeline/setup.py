"""The model, languages, settings, domain and glossary that the items of one call share."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple

from latticemt.constraints.terms.matching import Glossary
from latticemt.models.adapters import Adapter
from latticemt.models.languages import Direction
from latticemt.models.model import Model
from latticemt.search.guidance import Pieces
from latticemt.settings import UNSET, Settings, SettingsFiles, merge

if TYPE_CHECKING:
    from latticemt.domains.domain import Domain


class OwnAdapter(NamedTuple):
    """A domain's adapter, with the least familiarity and the settings of the sentences that it is for."""

    adapter: Adapter
    least_familiarity: float
    settings: dict[str, Any]


@dataclass(frozen=True)
class Setup:
    """All that a stage needs besides its sentence."""

    model: Model
    direction: Direction
    settings: Settings = UNSET
    files: SettingsFiles = SettingsFiles()  # noqa: RUF009 (it is immutable)
    domain: Domain | None = None
    glossary: Glossary | None = None
    checks: bool = True
    """Whether finished texts are checked for discrepancies. A draft is not."""
    rewrites: int = 4
    """How many times over a source may still be rewritten or split. Labelled text may not."""
    draft_scores: list[tuple[str, float]] | None = None
    """For a domain's draft, which has no confidence of its own: the list that gets its pieces' scores."""
    pieces: Pieces | None = None
    """What guides the model where it translates alone."""
    adapts: bool = True
    """Whether the domain's adapter is used where it suits. One that `model` has is used throughout."""
    own_adapter: OwnAdapter | None = None
    """Set by `settled`."""

    @property
    def has_domains_adapter(self) -> bool:
        """Whether the model has the domain's adapter, and not none or another's."""
        own = self.domain.base.adapter if self.domain else None
        return bool(own and self.model.adapter and own.key == self.model.adapter.key)

    def settled(self, has_lattice: bool, untuned: Settings = UNSET) -> Setup:
        """The setup of one item, with all its settings merged. A supplied lattice displaces the domain.

        `untuned` overrides the defaults that a domain was trained with.
        """
        if has_lattice:
            settings = merge(self.settings, *self.files._replace(domain=UNSET))
            return replace(self, settings=settings, domain=None)
        if not self.domain:
            return replace(self, settings=merge(self.settings))
        manifest, adapter = self.domain.manifest, self.domain.base.adapter
        settings = merge(self.settings, *self.files, untuned, manifest.settings)
        is_wanted = self.has_domains_adapter if self.model.adapter else self.adapts and self.model.is_neural
        if not (adapter and is_wanted and (record := manifest.adapter)):
            return replace(self, settings=settings)
        mix = merge(self.settings, *self.files, Settings(**record.settings), untuned, manifest.settings)
        if self.model.adapter:
            return replace(self, settings=mix)
        changed = {name: getattr(mix, name) for name in record.settings}
        return replace(
            self, settings=settings, own_adapter=OwnAdapter(adapter, record.least_familiarity, changed)
        )

    def with_settings(self, **changes: Any) -> Setup:
        return replace(self, settings=replace(self.settings, **changes))

    def without_lattice(self, **settings: Any) -> Setup:
        """The setup for the model alone, which a lattice's beam, margin and bonus do not suit."""
        kept = Settings(nbest=self.settings.nbest, text_only=self.settings.text_only)
        return replace(self, settings=replace(kept, **settings))
