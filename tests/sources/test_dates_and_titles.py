import time

import pytest

SAID = "\n\n- We decided to insure the hall.\n"


@pytest.mark.parametrize(
    ("name", "text", "title", "day"),
    [
        ("a/main.md", "## Plenum 2018-10-17 Minutes", "Plenum 2018-10-17 Minutes", "2018-10-17"),
        ("2018-10-17/_index/main.md", "- Hello.", "2018-10-17", "2018-10-17"),
        ("2018/10/17/board.md", "- Hello.", "board", "2018-10-17"),
        ("board/README.md", "- Hello.", "board", None),
        ("board/index.txt", "Board of the choir", "Board of the choir", None),
        ("a.md", "Board\n=====\n\nWednesday, 17 October 2018, 7pm", "Board", "2018-10-17"),
        ("a.md", "# Board\n\n### Oct 17th, 2o18", "Board", "2018-10-17"),
        ("a.md", "# Board\n\nThe meeting was held on Febuary 3, 2018 in the hall.", "Board", "2018-02-03"),
        ("a.md", "# Board\n\n| Date | 2018-10-17 |", "Board", "2018-10-17"),
        ("a.md", "## Attendees\n\n- Ann\n\n## Notes", "a", None),
        ("a.md", "# Board\n\nNext meeting: 2018-10-17", "Board", None),
        ("a.md", "# Board\n\n## Next meeting\n\n2018-10-17", "Board", None),
        ("a.md", "# Board\n\nThe lease ends 2018-10-17.", "Board", None),
        ("a.md", "# {{title}}\n\nDate: YYYY-MM-DD", "a", None),
        ("a.md", "# Board\n\n```\nDate: 2018-10-17\n```", "Board", None),
        ("a.txt", "How to write minutes\n\n```\nDate: 2018-10-17\n```", "a", None),
        ("a.md", "# Board\n\n<private>\n17 October 2018\n</private>", "Board", None),
        ("2018-10-17 backup/a.md", "# Board", "Board", None),
    ],
)
def test_a_date_and_a_title_come_from_where_people_put_them(read, name, text, title, day):
    (document,) = read("all/", {name: text + SAID}).documents
    assert (document.title, document.time) == (title, day)


def days(reading):
    return [meeting.time for meeting in reading.documents[0].meetings]


@pytest.mark.parametrize(
    "headings",
    [
        ("## Dec 19, 2022", "# # Dec 12, 2o22", "## Dec 05 2022"),
        ("## 2022-12-19", "### 2022-12-12", "## 2022-12-05: Budget"),
        ("## Choir 19/12/2022", "## Choir 12/12/2022", "## Choir 05/12/2022"),
        ("**Dec 19, 2022**", "Dec 12, 2022 | Weekly sync", "**Monday 5 December 2022**"),
        ("## Dec 19", "## Dec 12", "## Dec 5"),
        tuple(f"## Meeting {n}\n\nDate: 2022-12-{day}" for n, day in ((3, 19), (2, 12), (1, "05"))),
    ],
)
def test_each_dated_section_of_a_running_file_is_a_meeting(read, headings):
    text = "# Notes 2022\n\nRead me first.\n\n" + "".join(f"{each}{SAID}\n" for each in headings)
    reading = read("notes.md", text)
    meetings = reading.documents[0].meetings
    assert days(reading) == [None, "2022-12-19", "2022-12-12", "2022-12-05"]
    assert "".join(meeting.text for meeting in meetings) == text
    assert all(text.split("\n")[each.line - 1] == each.text.split("\n")[0] for each in meetings)


@pytest.mark.parametrize(
    "text",
    [
        "# Board 2024-01-19\n\n## 2023-12-01\n\nA.\n\n## 2023-11-01\n\nB.\n",
        "# Board\n\nDate: 2024-01-19\n\n## 2023-12-01\n\nA.\n\n## 2023-11-01\n\nB.\n",
        "# Board\n\n## The roof\n\n### 2023-12-01\n\nA.\n\n### 2023-11-01\n\nB.\n",
        "# Board\n\n## Approve minutes of 2023-12-01\n\nA.\n\n## Next meeting 2024-02-01\n\nB.\n",
        "# Tool\n\n## 1.2.0 - 2023-12-01\n\nA.\n\n## 1.1.0 - 2023-11-01\n\nB.\n",
        "# Roadmap\n\n## 2031-12-01\n\nA.\n\n## 2031-11-01\n\nB.\n",
        "# Guide\n\n```\n## 2023-12-01\n\n## 2023-11-01\n```\n",
    ],
)
def test_dates_that_are_only_mentioned_split_nothing(read, text):
    (document,) = read("a.md", text).documents
    assert not document.meetings and document.time in (None, "2024-01-19")


def test_what_follows_the_meetings_or_has_no_readable_date_stays_undated(read):
    text = "## 2022-12-19\n\nA.\n\n## 2022-13-45\n\nB.\n\n## 2022-12-05\n\nC.\n\n# Template\n\nD.\n"
    reading = read("notes.md", text)
    assert days(reading) == ["2022-12-19", None, "2022-12-05", None]
    assert "2022-13-45" in reading.notes[0]


def test_a_licence_in_a_folder_is_no_record(read):
    reading = read("all/", {"LICENCE.txt": "Version 2, 3 June 1991", "Licence.md": "We need one."})
    assert [document.title for document in reading.documents] == ["Licence"] and not reading.problems


@pytest.mark.parametrize("line", ["## 2022-12-19\n## 2022-12-12\n", "# " * 50 + "\n", "Meeting\n\n", "1 "])
def test_many_headings_take_linear_time(read, line):
    start = time.process_time()
    read("a.md", line * 3_000, format="markdown")
    assert time.process_time() - start < 5
