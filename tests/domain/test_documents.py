from hypothesis import given
from hypothesis import strategies as st

from smf.domain import documents
from smf.domain.markdown import LONGEST_PIECE

block = st.sampled_from(["# Title", "## Part", "```\n# code\n```", "word " * 700, "x" * 3000, "- item", ""])


@given(st.lists(block | st.text("ab .\n", max_size=40), max_size=8))
def test_cutting_a_document_loses_no_word_and_bounds_each_piece(blocks):
    body = "\n\n".join(blocks)
    pieces = [piece.text for piece in documents.cut(body, in_points=False)]
    assert "".join("".join(pieces).split()) == "".join(body.split())
    assert all(len(piece) <= LONGEST_PIECE for piece in pieces)


def test_an_insertion_moves_no_id_and_an_edit_names_what_it_replaces():
    first = documents.identify(documents.cut("# A\none\n# B\ntwo\n", in_points=False), {}, ())
    second = documents.revise(
        documents.cut("# New\nzero\n# A\none\n# B\nthree\n", in_points=False), first, ()
    )
    assert [(piece.id, piece.replaces) for piece in second] == [("p3", None), ("p1", None), ("p2~2", "p2")]
