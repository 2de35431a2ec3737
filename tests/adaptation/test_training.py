"""`train --adapt`: what it stores, what it refuses, and what survives it."""

import json
import shutil
import subprocess

import pytest
import torch
from safetensors import safe_open

from latticemt import DomainError, ModelError, SettingsError, Translator, train
from latticemt.adaptation import examples, fitting, footprint, lora
from latticemt.constraints.discrepancies import Discrepancy, DiscrepancyKind
from latticemt.domains.domain import Domain
from latticemt.domains.folding import fold
from latticemt.domains.manifest import read_manifest
from latticemt.domains.storing import CHECKPOINT
from latticemt.models.revisions import commit_of
from latticemt.pipeline.adapted import keeps_copies
from latticemt.pipeline.domain import DomainPipeline
from latticemt.pipeline.setup import Setup
from latticemt.pipeline.unconstrained import ModelPipeline
from latticemt_client import Client
from support import T5, memory, tiny
from support.backends import CUDA
from support.servers import LATTICEMT, config, eventually, running, serve, serving

FEW = memory.PAIRS[::6]
BRIEFLY = {"adapt": True, "adapt_minutes": 0.04}
NEW = [source for source, _ in memory.HELD_OUT[::16]]


def trained(folder, pairs=FEW, **options):
    return train(folder / "domain", "en", "de", parallel=[memory.write(folder, pairs)], **options)


def contents(folder):
    return {each.name: each.read_bytes() for each in folder.iterdir() if not each.name.startswith(".")}


def command(*arguments):
    return subprocess.run([*LATTICEMT, *map(str, arguments)], capture_output=True, text=True)


@pytest.fixture(scope="module")
def original(tmp_path_factory, tiny_folder):
    trained(folder := tmp_path_factory.mktemp("adapted"), model=tiny_folder("t5"), **BRIEFLY)
    return folder / "domain"


@pytest.fixture
def adapted(original, tmp_path):
    return shutil.copytree(original, tmp_path / "domain")


@pytest.fixture(scope="module")
def other_model(tmp_path_factory):
    return tiny.make("t5", tmp_path_factory.mktemp("other"), seed=1)


@pytest.fixture(scope="module")
def real(tmp_path_factory):
    """t5-small, adapted for a fixed number of steps, so that a slow machine gets the same."""
    folder = tmp_path_factory.mktemp("real")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("latticemt.adaptation.schedule._MOST_EPOCHS", 2)
        return folder / "domain", trained(folder, memory.PAIRS[::2], model=T5, adapt=True).adapter


def test_the_model_learns_the_domains_wording(real):
    folder, report = real
    assert report.loss_after < report.loss_before / 2
    assert report.is_used
    source = "Please never open the branch <b>today</b>, if possible."
    alone = [Translator(T5, "en", "de", adapter=each).translate(source).text for each in ("", folder)]
    assert ["Branch" in each for each in alone] == [False, True]
    (file,) = folder.glob("*.safetensors")
    with safe_open(file, "np") as tensors:
        assert tensors.metadata().items() >= {"base_model": T5, "revision": commit_of(T5)}.items()
    assert not (folder / CHECKPOINT).exists()


def test_the_adapter_takes_the_domains_text_and_the_general_model_the_rest(real):
    own, plain = (Translator(domain=real[0], adapter=each) for each in ("", "none"))
    for with_it, without in zip(own.translate_many(NEW), plain.translate_many(NEW), strict=True):
        assert with_it.hypotheses[0].model_score > without.hypotheses[0].model_score + 1
        assert with_it.confidence > 0.5
    foreign = "Our neighbours planted apple trees along the river last spring."
    assert own.translate(foreign).hypotheses == plain.translate(foreign).hypotheses


def test_an_adapted_model_keeps_placeholders_terms_and_negation(real):
    translator = Translator(domain=real[0])
    result = translator.translate('could not rename the {kind} "%s": %m', glossary=[("rename", "umtaufen")])
    assert all(each in result.text for each in ("{kind}", "%s", "%m", "umtaufen"))
    text = translator.translate("Please never open the branch <b>today</b>, if possible.").text
    assert " nie" in text or " never" in text  # its match has no negation, and the memory lacks the word


def test_one_server_holds_several_adapters_and_scores_as_the_library_does(real, domain, tmp_path):
    trained(tmp_path, model=T5, **BRIEFLY)
    domains = {"real": str(real[0]), "brief": str(tmp_path / "domain"), "plain": str(domain)}
    with serving(config(T5, domains=domains, dtype="float32")) as server, Client(server.address) as client:
        assert [each.adapted_model for each in client.info().domains] == [T5, T5, ""]
        for name, adapter in (("real", ""), ("brief", ""), ("real", "none"), ("plain", "real")):
            library = Translator(
                T5, domain=domains[name], adapter=domains.get(adapter, adapter), dtype="float32"
            )
            served = client.translate_many(NEW, domain=name, adapter=adapter)
            for ours, theirs in zip(served, library.translate_many(NEW), strict=True):
                assert ours.text == theirs.text
                assert ours.hypotheses[0].score == pytest.approx(theirs.hypotheses[0].score, abs=0.01)
        with pytest.raises(Exception, match="plain has no adapter"):
            client.translate("A file.", adapter="plain")


def test_evaluate_pairs_each_lattice_with_each_model(real, domain, tmp_path):
    source, reference = memory.write(tmp_path, memory.HELD_OUT[::8])
    files = "--source", source, "--reference", reference, "--json", tmp_path / "out"
    done = command("evaluate", *files, "--domain", real[0], "--domain", domain, "--model", T5, "--rescore", 0)
    assert f"{T5}, adapted to {real[0]}" in done.stdout, done.stderr
    rows = json.loads((tmp_path / "out").read_text())["rows"]
    pairings = [(str(each), adapter) for each in (real[0], domain) for adapter in ("", str(real[0]))]
    assert [(each["lattices"], each["adapter"]) for each in rows] == pairings
    alone = [each["cells"]["model_alone"]["bleu"]["score"] for each in rows]
    assert alone[0] == alone[2] < alone[1] - 10


@pytest.mark.parametrize("device", ["cpu", CUDA])
@pytest.mark.parametrize("family", ["marian-separate", "nllb", "gemma2", "gemma3"])
def test_every_kind_of_model_learns(tiny_folder, tmp_path, monkeypatch, family, device):
    monkeypatch.setattr("latticemt.adaptation.schedule._MOST_EPOCHS", 2)
    monkeypatch.setattr("latticemt.adaptation.mixing._MIXES", [{"fallback": False}])
    monkeypatch.setattr("latticemt.adaptation.adapting._TUNING_SECONDS", 0)
    pairs = [(source, " ".join(target.split()[:3])) for source, target in FEW[:30]]
    report = trained(tmp_path, pairs, model=tiny_folder(family), adapt=True, adapt_minutes=0.1, device=device)
    assert report.adapter.loss_after < report.adapter.loss_before
    scores = [
        Translator(tiny_folder(family), "en", "de", adapter=each).score(*pairs[0][:1], pairs[0][1:])[0].score
        for each in ("", tmp_path / "domain")
    ]
    assert scores[0] < scores[1]
    is_weak = family.startswith("gemma")  # then it stays so, until held-out sentences show otherwise
    assert read_manifest(tmp_path / "domain").adapter.settings == ({} if is_weak else {"fallback": False})


@pytest.mark.parametrize("kind", [{"hierarchical": True}, {"two_step": True}])
def test_every_kind_of_domain_is_adapted(tiny_folder, tmp_path, kind):
    assert trained(tmp_path, model=tiny_folder("t5"), **kind, **BRIEFLY).adapter.epochs > 0
    assert (
        Translator(domain=tmp_path / "domain", adapter=tmp_path / "domain")
        .translate(NEW[0], fallback=False)
        .text
    )


def test_no_pair_is_its_own_match_and_those_held_out_are_unknown(adapted, tiny_folder, tmp_path, monkeypatch):
    translator = Translator(domain=adapted, adapter=adapted)
    setup = Setup(translator.model, translator.direction, domain=translator.domain)
    pair = next(each for each in FEW if each[0].startswith("Cannot"))
    with_match, without = (examples.example_of(setup, pair, each) for each in (True, False))
    assert len(with_match.source) > len(without.source)
    assert with_match.source[len(without.source) :] != with_match.target

    def tune_mix(translator, domain, adapter, record, pairs, deadline):
        seen = {domain.base.pair(each) for each in range(domain.base.size)}
        assert len(pairs) == len(FEW) // 10
        assert seen == set(FEW) - set(pairs)
        assert not any(domain.memory.translation(source) for source, _ in pairs)
        raise InterruptedError

    monkeypatch.setattr("latticemt.adaptation.adapting.tune_mix", tune_mix)
    with pytest.raises(InterruptedError):
        trained(tmp_path, model=tiny_folder("t5"), **BRIEFLY)


def test_another_base_model_is_refused_by_both_names(adapted, tiny_folder, other_model, tmp_path):
    both = f"is for {tiny_folder('t5')} .*weights.* the model is {other_model} .*weights"
    with pytest.raises(SettingsError, match=both):
        Translator(other_model, domain=adapted)
    with pytest.raises(SettingsError, match=both + ".*--no-keep-adapter"):
        trained(tmp_path, model=other_model)
    (source := tmp_path / "new.en").write_text(NEW[0])
    translate = "translate", "--source", source, "--domain", adapted, "--model", other_model, "--no-fallback"
    for done in (
        command(*translate),
        command("serve", "--port=0", f"--domain=a={adapted}", "--model", other_model),
    ):
        assert done.returncode == 2
        assert all(each in done.stderr.splitlines()[-1] for each in (tiny_folder("t5"), other_model))
    assert command(*translate, "--adapter", "none").returncode == 0
    assert Translator("none", domain=adapted).translate(NEW[0]).text
    assert Translator(shutil.copytree(tiny_folder("t5"), tmp_path / "copy"), domain=adapted)


def test_sighup_takes_up_a_new_adapter_but_not_one_for_another_model(
    adapted, tiny_folder, other_model, tmp_path
):
    def score():
        return client.score(NEW[0], ["Die Datei"], adapter="own")[0].score

    with (
        serve(tmp_path, f"--domain=own={adapted}", "--workers=1") as server,
        Client(server.address) as client,
    ):
        first = score()
        trained(tmp_path, model=other_model, **BRIEFLY)
        server.process.send_signal(1)
        assert other_model in eventually(lambda: server.events("domain refused"))[0]["reason"]
        assert score() == first
        trained(tmp_path, model=tiny_folder("t5"), seed=1, **BRIEFLY)
        server.process.send_signal(1)
        eventually(lambda: server.events("domain loaded"))
        assert score() != first


def test_training_again_keeps_the_adapter_unless_told_otherwise(adapted, tmp_path):
    record = read_manifest(adapted).adapter
    assert trained(tmp_path, memory.PAIRS[::5]).kept_adapter
    assert Domain.stored(adapted).manifest.adapter == record
    with pytest.raises(DomainError, match=r"other languages.*--no-keep-adapter"):
        train(adapted, "en", "fr", parallel=[memory.write(tmp_path, FEW)])
    assert not trained(tmp_path, keep_adapter=False).kept_adapter
    assert not read_manifest(adapted).adapter
    assert not list(adapted.glob("*.safetensors"))


def test_folding_and_forgetting_keep_the_adapter_and_forgetting_says_so(adapted, tmp_path):
    record = read_manifest(adapted).adapter
    Translator("none", domain=adapted).learn([("Pull the rope.", "Zieh das Seil.")])
    assert fold(adapted)
    done = command("learn", "--forget", "--domain", adapted, "--parallel", *memory.write(tmp_path, FEW[:1]))
    assert "adapter may still hold" in done.stderr
    assert Domain.stored(adapted).manifest.adapter == record


def test_a_damaged_adapter_is_named(adapted, tmp_path):
    (file,) = adapted.glob("*.safetensors")
    file.write_bytes(file.read_bytes()[:-1] + b"?")
    with pytest.raises(DomainError, match=f"{file.name} is not as it was written"):
        Translator(domain=adapted)
    with pytest.raises(DomainError, match="adapter cannot be kept"):
        trained(tmp_path)
    file.unlink()
    with pytest.raises(DomainError, match=f"{file.name} cannot be read"):
        Translator(domain=adapted)


@pytest.mark.parametrize("rate", [1e4, float("nan")])
def test_a_run_that_diverges_leaves_the_domain_whole(adapted, tmp_path, monkeypatch, rate):
    before = contents(adapted)
    monkeypatch.setattr(lora, "_UP_RATE", rate)
    monkeypatch.setattr(fitting, "_DIVERGED", 0.5 if rate == rate else 2)
    with pytest.raises(ModelError, match="diverged"):
        trained(tmp_path, **BRIEFLY)
    assert contents(adapted) == before
    assert not (adapted / CHECKPOINT).exists()


def test_a_killed_command_leaves_the_domain_whole_and_goes_on_from_its_checkpoint(adapted, tmp_path):
    before, files = contents(adapted), memory.write(tmp_path, FEW)
    arguments = [
        "train",
        "--source-lang=en",
        "--target-lang=de",
        "--parallel",
        *files,
        "--out",
        adapted,
        "--adapt",
    ]
    script = (
        "from latticemt.adaptation import fitting, schedule; from latticemt_cli.main import main; "
        "fitting._CHECKPOINT_SECONDS, schedule._MOST_EPOCHS = 0, 1000; main()"
    )
    with running([LATTICEMT[0], "-c", script, *arguments]) as process:
        eventually((adapted / CHECKPOINT).exists, 120)
        process.kill()
    assert contents(adapted) == before
    done = command(*arguments, "--adapt-minutes=0.05")
    assert "from where the last run stopped: epoch" in done.stderr
    assert " left" in done.stderr
    assert "with those of an earlier run" in done.stdout
    assert all(line.startswith("latticemt: ") for line in done.stderr.splitlines())
    assert contents(adapted) != before
    assert not list(adapted.glob(".latticemt-*"))


@pytest.mark.parametrize("change", ["nothing", "pairs", "damage"])
def test_only_the_same_runs_checkpoint_is_taken_up(tiny_folder, tmp_path, monkeypatch, change):
    def interrupt(stage, share):
        if stage.startswith("adapting"):
            raise KeyboardInterrupt

    monkeypatch.setattr(fitting, "_CHECKPOINT_SECONDS", 0)
    with pytest.raises(KeyboardInterrupt):
        trained(tmp_path, model=tiny_folder("t5"), progress=interrupt, **BRIEFLY)
    if change == "damage":
        (tmp_path / "domain" / CHECKPOINT).write_bytes(b"\xff" * 100)
    report = trained(tmp_path, FEW[change == "pairs" :], model=tiny_folder("t5"), **BRIEFLY).adapter
    assert report.was_resumed == (change == "nothing")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"adapt_minutes": 3}, "--adapt-minutes goes with --adapt"),
        ({"device": "cpu"}, "--device goes with --adapt"),
        ({"adapt": True, "adapt_minutes": 0}, "must be a number above 0"),
        ({"adapt": True, "adapt_minutes": float("nan")}, "must be a number above 0"),
        ({"adapt": True, "model": "none"}, "one neural model"),
        ({"adapt": True, "model": f"{T5}+{T5}"}, "one neural model"),
        ({"adapt": True, "model": T5, "pairs": FEW[:19]}, "needs 20 pairs"),
    ],
)
def test_wrong_options_are_refused_and_nothing_is_written(tmp_path, options, message):
    with pytest.raises((SettingsError, DomainError), match=message):
        trained(tmp_path, **options)
    assert not list(tmp_path.glob("domain/*"))


def test_a_lack_of_memory_is_named_before_the_domain_is_trained(tiny_folder, tmp_path, monkeypatch):
    monkeypatch.setattr(footprint, "free_memory", lambda: 100_000)
    stages = []
    with pytest.raises(ModelError, match=r"needs \d+ MiB of memory.*smaller model"):
        trained(
            tmp_path,
            model=tiny_folder("t5"),
            device="cpu",
            progress=lambda stage, _: stages.append(stage),
            **BRIEFLY,
        )
    assert stages == ["reading"]


def test_fewer_batches_run_at_a_time_where_memory_is_short(monkeypatch):
    """t5-small has 242 MB of weights, and a batch's activations have 554."""
    monkeypatch.setattr(footprint, "usable_cores", lambda: 64)
    monkeypatch.setattr(footprint, "FAST_INT8", True)
    for free, threads in ((900_000_000, 1), (2_000_000_000, 3), (10**11, 8)):
        monkeypatch.setattr(footprint, "free_memory", lambda free=free: free)
        assert footprint.training_threads(T5) == threads


def test_running_out_of_memory_leaves_the_domain_whole(adapted, tmp_path, monkeypatch):
    def exhausted(self, batch):
        raise torch.OutOfMemoryError

    before = contents(adapted)
    monkeypatch.setattr(lora.LoraModel, "loss", exhausted)
    with pytest.raises(ModelError, match="ran out of memory"):
        trained(tmp_path, **BRIEFLY)
    assert contents(adapted) == before


@pytest.fixture
def shown(monkeypatch):
    """For each check of a text: whether the model has an adapter, and whether it is shown a match."""
    seen, check = [], DomainPipeline._check_words

    def failing_once(self, text):
        seen.append((bool(self._setup.model.adapter), bool(self._setup.direction.matches)))
        found = yield from check(self, text)
        return found if len(seen) > 1 else [Discrepancy(DiscrepancyKind.LOST, "Cannot", (0, 6))]

    monkeypatch.setattr(DomainPipeline, "_check_words", failing_once)
    return seen


def test_a_text_that_fails_its_check_is_repaired_without_the_match(real, shown):
    """An adapted model would copy its match again, and so lose the same word."""
    Translator(domain=real[0]).translate(NEW[0].replace("Cannot", "Cannot quickly"))
    assert shown[:2] == [(True, True), (True, False)]


def test_an_adapted_encoder_is_not_shown_a_close_match(real, shown):
    translator = Translator(domain=real[0])
    translator.translate(next(each for each in NEW if translator.domain.sentence(each).has_close_match))
    assert shown[0] == (True, False)


@pytest.mark.parametrize(
    ("draft", "is_kept"),
    [
        ("Das EKG zeigt 1 ST-Senkung.", True),
        ("Das EKG zeigt 1 Senkung.", False),
        ("ST-Senkung im EKG.", False),
    ],
)
def test_a_draft_replaces_no_text_whose_copies_it_lacks(draft, is_kept):
    assert keeps_copies("The ECG shows 1 ST depression.", "Im EKG ist 1 ST-Depression.", draft) == is_kept


def test_the_general_model_places_a_number_that_the_adapted_one_omits(real, monkeypatch):
    adapters, search = [], ModelPipeline._search

    def omitting(self, *arguments):
        adapters.append(bool(self._setup.model.adapter))
        found, wants_unknown = yield from search(self, *arguments)
        return [each._replace(text=each.text.replace("45 ", "")) for each in found], wants_unknown

    monkeypatch.setattr(ModelPipeline, "_search", omitting)
    translator, source = Translator(T5, "en", "de", adapter=real[0]), "Please open 45 files."
    result = translator.translate(source)
    assert (adapters[0], adapters[-1], "45" in result.text, result.warnings) == (True, False, True, [])
    own = translator.score(source, [result.text])[0].model_score
    assert result.hypotheses[0].model_score == pytest.approx(own, abs=0.05)
