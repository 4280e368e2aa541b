import json

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper

from smf.domain.errors import BadInput, StorageError
from smf.models.card import read_card
from smf.models.install import install
from smf.models.runtime import OnnxEmbedder, find_models
from tests import tiny_model


def test_setting_up_a_folder_embeds_this_memory_and_serves_every_other(memory, smf, tmp_path):
    memory.remember("I play the clarinet")
    assert smf("setup", "embeddings", "--model", tiny_model.build(tmp_path / "tiny"), "--json").json[
        "embedded"
    ]
    smf("remember", "The van is red", root=tmp_path / "other")
    assert "van" in smf("recall", "truck", root=tmp_path / "other").stdout
    assert memory.recall("instrument")
    install("embedder", "none")
    assert memory.recall("instrument") == []


@pytest.mark.parametrize("model", ["./missing", ".", "not a name"])
def test_what_is_no_model_is_refused_and_the_earlier_choice_stands(tmp_path, model):
    install("embedder", str(tiny_model.build(tmp_path / "tiny")))
    with pytest.raises(BadInput):
        install("embedder", model)
    assert find_models().embedder.identity.startswith("tiny@")


def test_a_chosen_model_that_has_gone_is_reported(memory, monkeypatch):
    memory.remember("I play the clarinet")
    monkeypatch.setenv("SMF_EMBEDDER", "multilingual")
    recalled = memory.explain("clarinet")
    assert recalled.hits
    assert "smf setup embeddings" in recalled.notices[0]


def test_the_default_model_is_fetched_once_and_matches_by_meaning(memory):
    try:
        assert install("embedder").downloaded
    except StorageError as error:
        pytest.skip(f"needs the model hub: {error}")
    assert not install("embedder").downloaded
    for note in ("I play the clarinet at weekends", "Lentil soup needs cumin", "The van is due for its MOT"):
        memory.remember(note)
    assert "clarinet" in memory.recall("which musical instrument?")[0].text
    assert memory.recall("submarine insurance") == []


def tiny_with(folder, files):
    tiny_model.build(folder)
    for name, content in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(json.dumps(content))
    return folder


@pytest.mark.parametrize(
    ("pooling", "expected"),
    [
        ({"pooling_mode": "cls"}, lambda tokens: tokens[0]),
        ({"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}, lambda tokens: tokens[0]),
        ({"pooling_mode": ["lasttoken"]}, lambda tokens: tokens[2]),
        ({"pooling_mode_lasttoken": True}, lambda tokens: tokens[2]),
        ({"pooling_mode": "max"}, lambda tokens: tokens.max(axis=0)),
        ({"pooling_mode": "weightedmean"}, lambda tokens: tokens[0] + 2 * tokens[1] + 3 * tokens[2]),
        ({"pooling_mode": "mean", "include_prompt": False}, lambda tokens: tokens[1] + tokens[2]),
        ({}, lambda tokens: tokens.sum(axis=0)),
    ],
)
def test_a_model_is_pooled_as_its_files_say(pooling, expected, tmp_path):
    plain = OnnxEmbedder(read_card(tiny_model.build(tmp_path / "plain")))
    wanted = expected(np.array([plain.embed_query(word).vector for word in ("dog", "van", "soup")]))
    files = {"1_Pooling/config.json": pooling, "smf.json": {"query_prefix": "dog "}}
    reading = OnnxEmbedder(read_card(tiny_with(tmp_path / "tiny", files))).embed_query("van soup")
    assert reading.vector == pytest.approx(wanted / np.linalg.norm(wanted), abs=1e-5)
    assert list(reading.words) == ["van", "soup"]


@pytest.mark.parametrize(
    ("name", "config", "prefixes"),
    [
        ("own", {"prompts": {"query": "Q ", "document": "", "passage": "P "}}, ("Q ", "P ")),
        ("own", {"prompts": {"corpus": "C "}}, ("", "C ")),
        ("own", {"prompts": {"any": "A "}, "default_prompt_name": "any"}, ("A ", "A ")),
        ("multilingual-e5-base", {"prompts": {"query": "", "document": ""}}, ("query: ", "passage: ")),
        ("e5-base-tuned", {"prompts": {"query": "Q "}}, ("Q ", "")),
        ("nomic-embed-text-v1.5", {}, ("search_query: ", "search_document: ")),
        ("phrase5-small", {}, ("", "")),
    ],
)
def test_a_model_gets_the_prefixes_of_its_files_or_else_of_its_family(name, config, prefixes, tmp_path):
    card = read_card(tiny_with(tmp_path / name, {"config_sentence_transformers.json": config}))
    assert (card.query_prefix, card.passage_prefix) == prefixes


DENSE = {"modules.json": [{"type": "sentence_transformers.models.Dense"}]}


@pytest.mark.parametrize(
    "files",
    [DENSE, *({"1_Pooling/config.json": {"pooling_mode": way}} for way in ("attention", ["cls", "mean"]))],
)
def test_a_model_that_would_be_run_wrongly_is_refused(files, tmp_path):
    with pytest.raises(BadInput, match=r"Dense|pooling"):
        install("embedder", str(tiny_with(tmp_path / "tiny", files)))


def test_a_graph_that_gives_the_texts_vector_is_taken_at_its_word(tmp_path):
    folder = tiny_with(tmp_path / "tiny", DENSE)
    mean = OnnxEmbedder(read_card(folder)).embed_query("van soup").vector
    model = onnx.load(folder / "model.onnx")
    model.graph.initializer.append(helper.make_tensor("axes", TensorProto.INT64, [1], [1]))
    model.graph.node.append(helper.make_node("ReduceMean", ["tokens", "axes"], ["mean"], keepdims=0))
    model.graph.node.append(helper.make_node("Neg", ["mean"], ["sentence_embedding"]))
    model.graph.output.append(helper.make_tensor_value_info("sentence_embedding", TensorProto.FLOAT, None))
    onnx.save(model, folder / "model.onnx")
    install("embedder", str(folder))
    assert find_models().embedder.embed_query("van soup").vector == pytest.approx(-mean, abs=1e-5)


def test_setup_says_how_a_model_is_run_and_measures_one_that_finds_all_texts_alike(smf, tmp_path):
    folder = tiny_with(tmp_path / "tiny", {"smf.json": {"passage_prefix": "submarine submarine "}})
    assert '"passage_prefix": "submarine' in smf("setup", "embeddings", "--model", folder).stdout
    assert find_models().embedder.related > 0.9
