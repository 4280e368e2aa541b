import pytest

from smf.models.runtime import OnnxEmbedder
from tests import tiny_model

FILLER = [("Bo", f"status line {number}") for number in range(300)]


@pytest.fixture
def use_model(tmp_path, monkeypatch):
    def use(name="tiny", **shape):
        folder = tiny_model.build(tmp_path / name, **shape)
        monkeypatch.setenv("SMF_EMBEDDER", str(folder))
        return folder

    return use


@pytest.fixture
def talk(chat):
    return chat("talk.jsonl", ("Ada", "I play the clarinet"), *FILLER, ("Ada", "The van is red"))


def waiting(memory):
    return memory.status().pending.get("embeddings", 0)


def test_without_a_model_words_work_and_status_says_what_is_missing(memory, talk):
    memory.ingest(talk)
    assert memory.recall("clarinet")[0].text == "I play the clarinet"
    assert memory.recall("instrument") == []
    assert any("smf setup embeddings" in note for note in memory.status().notes)


def test_with_a_model_meaning_is_matched_and_the_unrelated_is_not(memory, talk, use_model):
    use_model()
    memory.ingest(talk)
    assert memory.recall("instrument")[0].text == "I play the clarinet"
    assert memory.recall("submarine insurance") == []
    assert memory.recall("instrument", person="Bo") == []
    memory.remember("Our dog is called Biscuit")
    assert memory.recall("pet")[0].text == "Our dog is called Biscuit"


def test_interrupted_embedding_resumes_and_words_answer_meanwhile(memory, talk, use_model):
    use_model()
    memory.ingest(talk, embed=False)
    total = waiting(memory)

    def interrupt(done, total):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        memory.embed(interrupt)
    left = waiting(memory)
    assert 0 < left < total
    recalled = memory.explain("clarinet")
    assert recalled.hits[0].text == "I play the clarinet"
    assert "not embedded yet" in recalled.notices[0]
    assert memory.embed() == left
    assert memory.explain("instrument").notices == ()


@pytest.mark.parametrize("width", [64, 20])
def test_a_change_of_model_is_reported_and_vectors_are_never_mixed(memory, talk, use_model, width):
    use_model()
    memory.ingest(talk)
    use_model("other", width=width, seed=1)
    recalled = memory.explain("clarinet")
    assert recalled.hits[0].text == "I play the clarinet"
    assert "model has changed" in recalled.notices[0]
    assert "vectors" not in [channel.name for channel in recalled.explanation.channels]
    assert waiting(memory) > 300
    memory.sync()
    assert waiting(memory) == 0
    assert memory.recall("truck")[0].text == "The van is red"


def test_a_broken_model_is_reported_and_words_answer(memory, talk, use_model, smf):
    folder = use_model()
    memory.ingest(talk)
    (folder / "model.onnx").write_bytes(b"not a model")
    done = smf("recall", "clarinet", "--json")
    assert done.json["hits"][0]["text"] == "I play the clarinet"
    assert "model" in done.stderr
    memory.close()
    assert smf("remember", "Saving still works", "--json").json["ref"]


def test_an_edit_embeds_only_what_changed_and_drops_the_old_meaning(memory, root, use_model, monkeypatch):
    use_model()
    page = root / "topics" / "garage.md"
    page.parent.mkdir(exist_ok=True)
    page.write_text("# Garage\n\nThe van lives here.\n\n# Loft\n\nThe violin lives here.\n")
    memory.sync()
    read, original = [], OnnxEmbedder.embed_passages
    monkeypatch.setattr(
        OnnxEmbedder, "embed_passages", lambda self, texts: read.extend(texts) or original(self, texts)
    )
    page.write_text(
        "# Garage\n\nThe cat lives here.\n\n# Shed\n\nEmpty.\n\n# Loft\n\nThe violin lives here.\n"
    )
    memory.sync()
    assert len(read) == 2
    assert "violin" in memory.recall("instrument")[0].text
    assert memory.recall("truck") == []
