"""Models packed for this processor and kept in the cache, from which they load without torch.

Run as a program, it packs one. Its arguments are the name, the dtype, whether a prompt was given, the
file's descriptor and its parent.
"""

import json
import os
import subprocess
import sys
from dataclasses import replace
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import IO

from latticemt.caches import NOTICES
from latticemt.caches.archives import write_archive
from latticemt.caches.entries import cached
from latticemt.caches.sources import code_digest
from latticemt.machine import end_with_parent, release_freed_memory
from latticemt.models.assembly import Checkpoint
from latticemt.models.backend import Activation, Heads, Norm, Rotary
from latticemt.models.byte_vocabulary import SavedByteTokenizer
from latticemt.models.chat import ChatFormat
from latticemt.models.cpu.backend import CpuBackend
from latticemt.models.cpu.sign_codes import CodedHead, coded_head, is_worth_coding
from latticemt.models.cpu.simd import FEATURES
from latticemt.models.cpu.spreading import Spread
from latticemt.models.cpu.weights import Packed
from latticemt.models.languages import Languages
from latticemt.models.network import Attention, Layer, LayerStack, Network
from latticemt.models.revisions import revision_of
from latticemt.models.tokenizing import SavedTokenizer
from latticemt_client.errors import LatticeMTError, ModelError

_CLASSES = (
    Checkpoint,
    Languages,
    SavedTokenizer,
    SavedByteTokenizer,
    ChatFormat,
    Heads,
    Rotary,
    Network,
    LayerStack,
    Layer,
    Attention,
    Norm,
    Packed,
    Spread,
    CodedHead,
    Activation,
)


def packed_checkpoint(name: str, dtype: str, backend: CpuBackend, has_wording: bool = False) -> Checkpoint:
    """The model `name`, mapped from the cache. A new revision takes the place of the last."""
    code = [code_digest(Path(__file__).with_name(each)) for each in ("packing.py", "loading.py")]
    place = os.path.realpath(name) if os.path.isdir(name) else name
    key = place, dtype, sorted(FEATURES), code, version("transformers"), version("tokenizers")
    try:
        entry = cached(
            "models",
            key,
            partial(_pack, name, dtype, has_wording),
            _CLASSES,
            lambda found: found[0] == revision_of(name),
        )
    except OSError as error:
        raise ModelError(
            f"cannot pack the model {name!r} ({error.strerror}); set LATTICEMT_CACHE_DIR to a roomy folder"
        ) from error
    checkpoint: Checkpoint = entry[1]
    return checkpoint._replace(network=replace(checkpoint.network, backend=backend))


def _pack(name: str, dtype: str, has_wording: bool, file: IO[bytes]) -> None:
    if revision_of(name):
        NOTICES.info("packing the model %s in %s", name, dtype)
        _write_aside(name, dtype, has_wording, file)
    else:  # the name may be a mistake, whose error should stand alone
        _write_aside(name, dtype, has_wording, file)
        NOTICES.info("downloaded the model %s, and packed it in %s", name, dtype)


def _write_aside(name: str, dtype: str, has_wording: bool, file: IO[bytes]) -> None:
    """`_write` in a child process, so that this one never holds torch, unless it does already."""
    if "transformers" in sys.modules or not sys.executable:
        _write(name, dtype, has_wording, file)
        release_freed_memory()
        return
    child = subprocess.run(
        [
            sys.executable,
            "-Pm",
            __name__,
            name,
            dtype,
            str(has_wording),
            str(file.fileno()),
            str(os.getpid()),
        ],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        pass_fds=[file.fileno()],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
        start_new_session=True,  # Ctrl-C reaches only this process, which ends it
        check=False,
    )
    if child.returncode:
        raise ModelError(
            f"packing the model {name!r} ended with status {child.returncode}; "
            "if memory ran out, free some, or use a smaller model or --dtype"
        )
    if failure := json.loads(child.stdout.splitlines()[-1]):
        raise ModelError(failure) if isinstance(failure, str) else OSError(*failure)


def _with_coded_head(network: Network) -> Network:
    """`network` with sign codes for its output layer, if they pay. Tied embeddings share its weights."""
    if network.logit_cap or not is_worth_coding(network.head):  # the estimates know no cap
        return network
    head = coded_head(network.head)
    stacks = {
        name: replace(stack, embeddings=head)
        for name, stack in vars(network).items()
        if isinstance(stack, LayerStack) and stack.embeddings is network.head
    }
    return replace(network, head=head, **stacks)  # type: ignore[arg-type]


def _write(name: str, dtype: str, has_wording: bool, file: IO[bytes]) -> None:
    from latticemt.models.loading import read_checkpoint

    # A folder's revision is taken first, so that a change during the reading makes the entry stale.
    revision = revision_of(name) if os.path.isdir(name) else ""
    checkpoint = read_checkpoint(name, CpuBackend(dtype, 1), dtype, has_wording)
    network = replace(_with_coded_head(checkpoint.network), backend=None)  # type: ignore[arg-type]
    write_archive(file, (revision or revision_of(name), checkpoint._replace(network=network)))


def _main(name: str, dtype: str, has_wording: str, descriptor: str, parent: str) -> None:
    """Pack, and print as JSON why that failed, if it did."""
    end_with_parent()
    if os.getppid() != int(parent):  # it ended before that
        os._exit(1)
    failure: object = None
    try:
        with open(int(descriptor), "w+b") as file:
            _write(name, dtype, has_wording == "True", file)
    except LatticeMTError as error:
        failure = str(error)
    except OSError as error:
        failure = error.args
    print(f"\n{json.dumps(failure)}", flush=True)
    os._exit(0)  # torch is slow to unload


if __name__ == "__main__":
    _main(*sys.argv[1:])
