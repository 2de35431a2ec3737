"""Filling a string file of any format: what is missing, what is whose, and what is recorded."""

from functools import partial

from latticemt.formats.catalogue import InvalidTranslation, Target, TranslatedUnit, UntranslatedUnit
from latticemt.formats.drafts import Line, Record, State, Translated, record_keys, text_digest
from latticemt.formats.opening import CatalogueFile, StringFiles
from latticemt.formats.plurals import CATEGORIES, forms_of, source_for
from latticemt.formats.registry import XCSTRINGS
from latticemt.formats.strings.messages import Document, Message, Translation, UnevenList, digest
from latticemt_client.errors import quote
from latticemt_client.files import FileError
from latticemt_client.items import Item


class StringFilling:
    """A string file as a `Filling`. Each plural form has an owner of its own: the machine, or a person."""

    def __init__(self, file: CatalogueFile, files: StringFiles, language: str, renew: bool) -> None:
        if not language:
            raise FileError(f"{file.out} names no language; give it with --target-lang")
        self._file, self._source, self._earlier = file, files.source, files.earlier
        self._language, self._renew = language, renew
        self._lang = language if file.format == XCSTRINGS else ""
        self._record = file.record.of(self._lang)
        self.untranslated: list[UntranslatedUnit] = []
        self.kept: list[TranslatedUnit] = []
        self.notices: list[str] = []
        self._lines: dict[tuple[str, str], Line] = {}
        """By key and form. The text of a new one is known only when the output is read back."""
        self._translations: dict[str, Translation] = {}
        self._unwritten: dict[str, Message] = {}
        """The messages that the output has no translation of."""
        self._keys = record_keys(self._source)
        holder = files.earlier or (files.source if file.format.is_bilingual else None)
        held = Translated(self._source, holder, language, self._record) if holder else None
        if isinstance(holder, Document):
            if holder.doubts:
                raise FileError(holder.doubts[0])
            self.notices += holder.notes
        self._unpaired = {key for each in held.uneven for key in self._leave(each, held)} if held else set()
        for message in self._source.messages:
            if message.key not in self._unpaired:
                self._sort(message, held)

    def _leave(self, uneven: UnevenList, held: Translated) -> list[str]:
        """Report a list that cannot be filled, and return its keys. A list of drafts can grow."""
        length, drafts = len(uneven.items), held.machine_items(uneven)
        if drafts == length < uneven.source_length:
            return []
        place = f"{self._file.out}, line {uneven.line}"
        cause = (
            f"the list {quote(uneven.name)} has a length of {length}, and its source of "
            f"{uneven.source_length}; put an empty item where one is new, and delete any that is gone"
        )

        def refuse(_: Target) -> list[str]:
            raise InvalidTranslation(f"in {place}, {cause}")

        if drafts or length < uneven.source_length:
            self.untranslated.append(UntranslatedUnit(uneven.source_line, [], refuse, uneven.name))
        else:
            self.notices.append(f"{place}: warning: {cause}")
        return [*uneven.keys, *uneven.items]

    def _forms(self, message: Message) -> list[str]:
        """The forms that the target language needs."""
        if "" in message.texts:
            return [""]
        if forms := forms_of(self._source, self._language, message.is_ordinal):
            return forms
        raise FileError(f"{self._file.source}: the plural forms of {self._language} are unknown; check it")

    def _item(self, message: Message, form: str, forms: list[str]) -> Item:
        source = source_for(form, message.texts, self._language, message.is_ordinal)
        return Item(source, form=forms.index(form) if form and form in forms else None)

    def _is_open(self, message: Message, own: Message, form: str, held: Translated) -> bool:
        """Whether a text that the output has is filled anew. This also notes its line of the record."""
        if not own.texts[form].strip() and not own.texts.get("") and any(message.texts.values()):
            return True
        if not (line := held.line(message, form)):
            return False
        if line.state == State.DRAFT and self._file.format.is_bilingual and own.is_reviewed:
            line = line._replace(state=State.REVIEWED)
        self._lines[message.key, form] = line
        is_outdated = line.source != digest(message.texts)
        if line.state != State.REVIEWED:
            return is_outdated or line.state == State.FAILED or (self._renew and line.state == State.DRAFT)
        if is_outdated:
            self.notices.append(
                f"{self._file.out}, line {own.line}: the source of {quote(message.key)} has changed since a "
                "person reviewed it; edit it, or approve its key again"
            )
        return False

    def _sort(self, message: Message, held: Translated | None) -> None:
        """Put a message among the untranslated or the kept."""
        own, forms = held.messages.get(message.key) if held else None, self._forms(message)
        if held and own:
            is_alike = ("" in own.texts) == ("" in message.texts)
            wanted = [form for form in own.texts if self._is_open(message, own, form, held)]
            wanted += [form for form in forms if is_alike and form not in own.texts]
        else:
            has_zero = self._file.format.has_zero and not message.is_ordinal
            exact = (
                each for each in message.texts if each not in CATEGORIES or (each == "zero" and has_zero)
            )
            wanted = list(dict.fromkeys([*exact, *forms]))
        items = {form: self._item(message, form, forms) for form in wanted or (own.texts if own else ())}
        if own and not wanted:
            texts = list(own.texts.values())
            self.kept.append(TranslatedUnit(message.key, own.line, [*items.values()], texts, own.is_reviewed))
            return
        if not own:
            self._unwritten[message.key] = message
        fill = partial(self._fill, message, own, items)
        sent = [each for each in items.values() if each.source.strip()]
        self.untranslated.append(UntranslatedUnit(message.line, sent, fill, message.key))

    def _fill(
        self, message: Message, own: Message | None, items: dict[str, Item], target: Target
    ) -> list[str]:
        answers = iter(target.texts)
        new = {form: next(answers) if item.source.strip() else item.source for form, item in items.items()}
        texts = {**(own.texts if own else {}), **new}
        order = sorted(texts, key=lambda form: CATEGORIES.index(form) if form in CATEGORIES else -1)
        texts = {form: texts[form] for form in order}
        self._source.check(message, texts)
        waits = own is not None and not own.is_reviewed and texts.keys() != new.keys()
        self._translations[message.key] = Translation(texts, target.needs_review or waits)
        state = State.DRAFT if target.needs_review else State.MEMORY
        for form in new:
            self._lines[message.key, form] = Line(
                self._keys[message.key], state, digest(message.texts), "", form
            )
        self._unwritten.pop(message.key, None)
        if not self._file.format.is_bilingual:
            place = f"{self._file.source}, line {message.line}: warning: "
            self.notices += [
                place + note for note in dict.fromkeys(each for own in target.notes for each in own)
            ]
        return list(texts.values())

    def _content(self) -> bytes:
        file = self._file
        is_done = not self._translations and not file.format.is_document
        if is_done and file.before and (not file.format.is_bilingual or file.source.samefile(file.out)):
            return file.before
        try:
            return self._source.filled(self._earlier, self._translations, self._language)
        except InvalidTranslation as error:
            raise FileError(f"cannot write {file.out}: {error}") from None

    def finished(self) -> tuple[bytes, Record]:
        """The output is read back, so that nothing malformed is written and the record has its very texts."""
        content, file = self._content(), self._file
        outline = self._source.outline if isinstance(self._source, Document) else []
        written = file.format.load()(content, file.out)
        read = Translated(self._source, written, self._language, Record([], outline)).messages
        lines = dict(self._lines)
        for key, message in self._unwritten.items():
            for form, text in read[key].texts.items() if key in read else ():
                if text in message.texts.values():
                    lines[key, form] = Line(self._keys[key], State.FAILED, digest(message.texts), "", form)
        own = [
            line._replace(text=line.text or text_digest(read[key].texts[form]), lang=self._lang)
            for (key, form), line in lines.items()
            if line.text or (key in read and form in read[key].texts)
        ]
        # An entry that has left the source stays in the output, and is still a draft if it returns.
        is_keyed = not (file.format.is_bilingual or file.format.is_document)
        left = {each.key for each in written.messages if each.key not in self._keys} if is_keyed else set()
        left |= self._unpaired
        others = [each for each in file.record.lines if each.lang != self._lang or each.key in left]
        return content, Record(
            sorted(own + others, key=lambda each: (each.lang, each.key, each.form)), outline
        )
