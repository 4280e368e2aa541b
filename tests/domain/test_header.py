import pytest

from smf.domain.header import split_header


@pytest.mark.parametrize(
    ("value", "problem"),
    [
        ("[" * 60 + "]" * 60, "nested too deeply"),
        ("\n" + "- " * 60 + "x", "nested too deeply"),
        ("&x y\nb: [" + "*x, " * 60 + "]", "more than 50 aliases"),
        ("b: c", "broken on line 2"),
    ],
)
def test_a_header_that_cannot_be_loaded_says_why(value, problem):
    assert problem in split_header(f"---\na: {value}\n---\nText")[0].problem


def test_values_stay_as_they_were_typed():
    parsed, body = split_header(
        '\ufeff---\r\n# note\r\nzip: 01234\r\nok: no\r\ntags: \'["a","b"]\'\r\n---\r\nText'
    )
    assert (parsed.first("zip"), parsed.first("ok"), parsed.items("tags")) == ("01234", "no", ("a", "b"))
    assert body == "Text"


@pytest.mark.parametrize(
    ("text", "level"),
    [
        ("---\nlevel: confidential\n---\nText", "confidential"),
        ("---\nLEVEL: 'Restricted'  # for the board\n---\nText", "restricted"),
        ("---\nlevel: public\ntags: [a]\n---\nText", "public"),
        ("---\nlevel: internal # no longer confidential\n---\nText", "internal"),
        ("---\nlevel: confidential\nlevel: public\n---\nText", "confidential"),
        ("---\nlevel:\n  - internal\n  - confidential\n---\nText", "confidential"),
        ("---\nlevel: >\n  confidential\n---\nText", "confidential"),
        ("---\nlevel: #confidential\n---\nText", "confidential"),
        ("---\n? level\n: confidential\ntitle: x\n---\nText", "confidential"),
    ],
)
def test_a_header_states_the_strictest_level_that_it_names(text, level):
    parsed = split_header(text)[0]
    assert (parsed.level, parsed.doubt) == (level, None)


@pytest.mark.parametrize(
    ("text", "level"),
    [
        ("---\ntitle: Kiln: the sale\nlevel: confidential\n---\nText", "confidential"),
        ("---\ntitle: x\n\tlevel: restricted\n---\nText", "restricted"),
        ("---\ntitle: x\n  level: hush\n---\nText", "restricted"),
        ("---\nlevel:confidential\n---\nText", "confidential"),
        ("---\ntitle: x\nlevel confidential\n---\nText", "confidential"),
        ("---\nlevel：confidential\n---\nText", "confidential"),
        ("---\nlevel: confidental\n---\nText", "restricted"),
        ("---\nlevel: top secret\n---\nText", "restricted"),
        ("---\nlevel: not public\n---\nText", "restricted"),
        ("---\nlevel: vertraulich\n---\nText", "restricted"),
        ("---\nlevel: {who: board}\n---\nText", "restricted"),
        ("---\nlevel:\n  name: confidential\n---\nText", "restricted"),
        ("---\nsmf:\n  level: confidential\n---\nText", "confidential"),
        ("---\nsmf: {a: b, level: restricted}\n---\nText", "restricted"),
        ("---\nlevle: confidential\n---\nText", "confidential"),
        ("---\nAccess-Level: restriced\n---\nText", "restricted"),
        ("---\nclassification: Confidential\n---\nText", "confidential"),
        ("---\nconfidential: true\n---\nText", "confidential"),
        ("---\ntitle: a: b\nscope: acme\n---\nText", "restricted"),
        ("---\nscope: person:ada\n---\nText", "restricted"),
        ("---\ntitle: x\nlevel: confidential\n\nText", "confidential"),
        ("--\nlevel: secret\n--\nText", "restricted"),
        ("\ufeff ----\r\nlevel: secret\r\n----\r\nText", "restricted"),
        ('+++\nlevel = "confidential"\n+++\nText', "confidential"),
        ('{\n  "level": "confidential"\n}\nText', "confidential"),
        ("title: x\nlevel: confidential\n---\nText", "confidential"),
        ("# Sale\n---\nlevel: confidential\n---\nText", "confidential"),
        ("---\nlevel: public\n---\nlevel: restricted\n---\nText", "restricted"),
        pytest.param(
            "---\n" + "a: b\n" * 30_000 + "level: confidential\n---\nText", "confidential", id="long"
        ),
        pytest.param("---\nlevel: restricted\na: " + "[" * 9_000 + "\n---\nText", "restricted", id="deep"),
    ],
)
def test_a_level_that_cannot_be_read_closes_the_text_and_says_why(text, level):
    parsed = split_header(text)[0]
    assert parsed.level == level
    assert parsed.doubt


@pytest.mark.parametrize(
    "text",
    [
        "---\ntitle: Sea level: rising\n---\nText",
        "---\ntitle: Restricted: stock units\ntags: [a\n---\nText",
        "---\ntitle: a: b\nlevel: public\n---\nText",
        "---\nlevel: beginner\nscope: global\nlog_level: high\n---\nText",
        "---\nlevel: 3\nconfidential: false\nlabel: restricted\n---\nText",
        "---\nlevel: {{level}}\nlogging:\n  level: verbose\n---\nText",
        "---\nlevel:\ntitle: Confidential\n---\nText",
        "---\n\nThe level of noise was high.\n\n---\nText",
        "---\nWelcome\n\nThis page is about us.\n\nScope: the whole firm\n",
        "Write this:\n\n```\n---\nlevel: confidential\n---\n```\n",
    ],
)
def test_a_header_that_is_not_about_access_states_no_level(text):
    assert split_header(text)[0].level is None
