"""Set up a model for this user: the only code in smf that downloads anything."""

import json
import os
import re
import shutil
import tempfile
import tomllib
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from smf.domain.errors import BadInput, StorageError
from smf.domain.passages import digest
from smf.models import card, settings
from smf.models.runtime import INSTALL_EXTRA, OnnxEmbedder, OnnxReranker
from smf.store.files import replace_file

_WEIGHTS = "model.safetensors"
_SMALL_FILES = (
    *(card.CONFIG, card.TOKENIZER, card.TOKENIZER_CONFIG, card.MODULES),
    *(card.POOLING, card.LENGTH, card.PROMPTS, card.NOTES),
)
_LIBRARIES = ("huggingface_hub", "onnx", "onnxruntime", "safetensors", "tokenizers")
_REPOSITORY = re.compile(r"\w[\w.-]*/\w[\w.-]*")


@dataclass(frozen=True, slots=True)
class Installed:
    model: str
    folder: Path | None
    downloaded: bool = False


def catalogue(role: settings.Role) -> dict[str, dict[str, Any]]:
    entries = tomllib.loads(Path(__file__).with_name("catalogue.toml").read_text(encoding="utf-8"))
    return {name: entry for name, entry in entries.items() if entry["role"] == role}


def install(role: settings.Role, model: str | None = None) -> Installed:
    """Fetch or convert a model unless it is there, prove that it runs, and only then choose it."""
    if model is None:
        model = settings.chosen(role)
        model = settings.DEFAULTS[role] if model == settings.NONE else model
    try:
        installed = Installed(model, None) if model == settings.NONE else _provide(role, model)
        settings.choose(role, installed.model)
    except OSError as error:
        raise StorageError(
            f"The model could not be set up: {error}.", "The earlier choice stands."
        ) from error
    return installed


def _provide(role: settings.Role, model: str) -> Installed:
    if not all(map(find_spec, _LIBRARIES)):
        raise BadInput("The libraries that run models are missing.", INSTALL_EXTRA)
    if settings.is_folder(model) or (model not in catalogue(role) and Path(model).is_dir()):
        return _from_folder(role, Path(os.path.expanduser(model)).resolve())
    entry = catalogue(role).get(model) or _unlisted(role, model)
    folder = settings.folder_of(model)
    if _works(role, folder):
        return Installed(model, folder)
    with _staging() as staging:
        source = _download(entry["repository"], entry.get("revision"), Path(staging) / "download")
        notes = {"name": entry["repository"]} | {key: entry[key] for key in entry.keys() & {"related"}}
        _publish(role, source, notes, Path(staging) / "model", folder)
    return Installed(model, folder, downloaded=True)


def _unlisted(role: settings.Role, model: str) -> dict[str, Any]:
    if not _REPOSITORY.fullmatch(model):
        names = ", ".join(catalogue(role))
        raise BadInput(
            f"{model!r} is not a model.", f"Use {names}, none, OWNER/NAME on the hub, or a folder."
        )
    return {"repository": model}


def _from_folder(role: settings.Role, source: Path) -> Installed:
    """An ONNX model is used where it lies; published weights are converted into the user's models."""
    if not source.is_dir():
        raise BadInput(f"There is no folder {source}.")
    folder = source
    if card.graph_in(source) or not (source / _WEIGHTS).is_file():
        _try_out(role, source)
        if role == "embedder":
            measured = {"related": max(_related(source), card.USUAL_RELATED)}
            settings.models_folder().mkdir(parents=True, exist_ok=True)
            replace_file(str(settings.measurements_of(source)), json.dumps(measured).encode())
    else:
        folder = settings.models_folder() / f"{source.name}-{digest(str(source))[:8]}"
        with _staging() as staging:
            _publish(role, source, {"name": source.name}, Path(staging) / "model", folder)
    return Installed(str(folder), folder)


def _staging() -> tempfile.TemporaryDirectory[str]:
    settings.models_folder().mkdir(parents=True, exist_ok=True)
    return tempfile.TemporaryDirectory(prefix=".setup-", dir=settings.models_folder())


def _download(repository: str, revision: str | None, folder: Path) -> Path:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import snapshot_download

    def fetch(*names: str) -> None:
        snapshot_download(repository, revision=revision, local_dir=folder, allow_patterns=list(names))

    try:
        fetch(*_SMALL_FILES)
        is_bert = card.read_object(folder / card.CONFIG).get("model_type") == "bert"
        for name in (_WEIGHTS, *card.GRAPHS) if is_bert else card.GRAPHS:
            fetch(name)
            if (folder / name).is_file():
                return folder
    except Exception as error:
        # The hub's client lets through the errors of whichever HTTP library it is built on.
        reason = str(error).strip().partition("\n")[0].rstrip(".")
        raise StorageError(
            f"{repository} could not be downloaded from huggingface.co: {reason}.",
            "Check the name and the connection, or name a folder that holds the model.",
        ) from error
    raise BadInput(f"{repository} has neither BERT weights in safetensors nor an ONNX graph.")


def _publish(role: settings.Role, source: Path, notes: dict[str, Any], staged: Path, folder: Path) -> None:
    """Build beside the final place and rename, so that an interrupted setup leaves no half model."""
    from smf.models.convert import convert

    (staged / card.POOLING).parent.mkdir(parents=True)
    for name in _SMALL_FILES:
        if (source / name).is_file():
            shutil.copyfile(source / name, staged / name)
    (staged / card.NOTES).write_text(json.dumps(notes | card.read_object(source / card.NOTES)), "utf-8")
    if graph := card.graph_in(source):
        shutil.copyfile(graph, staged / card.GRAPHS[0])
    else:
        convert(source / _WEIGHTS, source / card.CONFIG, staged / card.GRAPHS[0])
    _try_out(role, staged)
    notes = card.read_object(staged / card.NOTES)
    if role == "embedder" and "related" not in notes:
        (staged / card.NOTES).write_text(json.dumps(notes | {"related": _related(staged)}), "utf-8")
    if folder.exists():
        folder.rename(staged.with_name("replaced"))
    staged.rename(folder)


def _related(folder: Path) -> float:
    """Models differ in how alike they find unrelated texts, so measure where that ends for this one."""
    import numpy as np

    texts = Path(__file__).with_name("unrelated.txt").read_text(encoding="utf-8").splitlines()
    vectors = np.array(
        [embedding.vector for embedding in OnnxEmbedder(card.read_card(folder)).embed_passages(texts)]
    )
    cosines = (vectors @ vectors.T)[np.triu_indices(len(texts), 1)]
    return round(min(float(cosines.mean() + 3 * cosines.std()), 0.95), 3)


def _try_out(role: settings.Role, folder: Path) -> None:
    found = card.read_card(folder)
    if role == "reranker":
        OnnxReranker(found).score("a question", ["an answer"])
        return
    embedder = OnnxEmbedder(found)
    if embedder.embed_query("a question").vector.size < 2:
        raise BadInput(f"{found.name} is not an embedding model: it gives a single score.")
    if (layers := card.further_layers(folder)) and not embedder.pools_itself:
        raise BadInput(
            f"{found.name} has a {layers[0]} layer, without which its vectors would be wrong.",
            "Choose another model, or export this one to ONNX whole, with the output `sentence_embedding`.",
        )


def _works(role: settings.Role, folder: Path) -> bool:
    try:
        _try_out(role, folder)
    except (BadInput, StorageError):
        return False
    return True
