"""The options of `train` that concern an adapter. Nothing here imports torch before it is needed."""

import math
import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from latticemt.adaptation.report import MINUTES
from latticemt.domains.adapter_base import check_base
from latticemt.domains.manifest import AdapterRecord, check_files, opened, read_manifest
from latticemt.domains.storing import CHECKPOINT
from latticemt.machine import check_device
from latticemt.models.adapters import Adapter
from latticemt.models.description import NO_MODEL
from latticemt.models.ensembles import members_of
from latticemt.models.revisions import weights_digest
from latticemt.smt.training import Progress
from latticemt_client.errors import DomainError, LanguageError, SettingsError
from latticemt_client.files import StrPath

if TYPE_CHECKING:
    from latticemt.adaptation.adapting import Adaptation

_DROP = "drop it with --no-keep-adapter"


@dataclass(frozen=True)
class AdapterChoice:
    """The domain's folder, languages and model, and whether and how to adapt that."""

    out: StrPath
    languages: tuple[str, str]
    model: str
    adapt: bool
    minutes: float | None
    device: str
    prompt: StrPath | None

    def __post_init__(self) -> None:
        check_device(self.device)
        given = {
            "adapt-minutes": self.minutes is not None,
            "device": self.device != "auto",
            "prompt": self.prompt,
        }
        for flag in (flag for flag, is_given in given.items() if is_given and not self.adapt):
            raise SettingsError(f"--{flag} goes with --adapt")
        if self.minutes is not None and not 0 < self.minutes < math.inf:
            raise SettingsError(f"--adapt-minutes is {self.minutes:g}, but must be a number above 0")
        if self.adapt and (self.model in ("", NO_MODEL) or len(members_of(self.model)) > 1):
            raise SettingsError("--adapt trains one neural model; name it with --model")

    def kept(self) -> tuple[Adapter | None, AdapterRecord | None]:
        """The adapter of the domain that is replaced. If it cannot be kept, that is an error."""
        record, name = None, os.fspath(self.out)
        with suppress(DomainError):
            record = read_manifest(self.out).adapter
        if not record:
            return None, None
        try:
            with opened(self.out) as (manifest, files):
                manifest.languages(*self.languages)
                check_files(self.out, manifest, files)
                files[-1].seek(0)
                data, record = files[-1].read(), manifest.adapter or record
        except (DomainError, LanguageError) as error:
            why = "is damaged" if isinstance(error, DomainError) else "has other languages"
            raise DomainError(
                f"the domain {name} {why}, so its adapter cannot be kept; add --adapt, or {_DROP}"
            ) from None
        if self.model != record.model:
            check_base(name, record, self.model, weights_digest(self.model), _DROP)
        return Adapter(record.sha256, record.family, data), record

    def adaptation(self, seed: int, progress: Progress) -> Adaptation:
        """Load the model, so that a fault in it shows before the long work."""
        from latticemt.adaptation.adapting import Adaptation
        from latticemt.translator import Translator

        translator = Translator(self.model, *self.languages, prompt=self.prompt, device=self.device)
        seconds = 60 * (self.minutes or MINUTES)
        return Adaptation(translator, seconds, seed, Path(self.out, CHECKPOINT), progress)
