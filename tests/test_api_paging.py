"""The API connector's paging and records, against a local HTTP server."""

import pytest

from harness.program import reknit
from harness.streams import Reply


def rows(*ids):
    return [{"id": number} for number in ids]


def paged(strategy, response=None, **request):
    request = {"strategy": strategy, "page_size": 3} | request
    return {"path": "/rows", "pagination": {"request": request, "response": response or {}}}


def linked(body, *links):
    return Reply(body, headers={"Link": list(links)})


BY_CURSOR = paged("cursor", {"records_path": "data", "cursor_path": "meta.next"})


def page(cursor, *ids):
    return {"data": rows(*ids), "meta": {"next": cursor}}


# The connector, the server's replies, and a parameter with the values that it must be sent with.
PAGINGS = {
    "a short page is not the end": (
        BY_CURSOR,
        [page("b", 1, 2, 3), page("c d&", 4, 5), page(None, 6)],
        ("cursor", [None, "b", "c d&"]),
    ),
    "an empty page with a cursor is not the end": (
        paged(
            "cursor",
            {"records_path": "data", "cursor_path": "meta.next"},
            cursor_param="after",
            initial_cursor="*",
        ),
        [page(9007199254740993, 1, 2, 3), page("c"), page("", 4, 5, 6)],
        ("after", ["*", "9007199254740993", "c"]),
    ),
    "offsets follow a server that gives less than it is asked for": (
        paged("offset", page_size=100),
        [rows(1, 2, 3, 4), rows(5, 6), []],
        ("offset", ["0", "4", "6"]),
    ),
    "offsets from the reply": (
        paged(
            "offset",
            {"records_path": "r", "next_offset_path": "n"},
            offset_param="start",
            initial_offset=1,
        ),
        [{"r": rows(1, 2, 3), "n": 10}, {"r": rows(4, 5, 6), "n": None}],
        ("start", ["1", "10"]),
    ),
    "an offset and a total": (
        paged(
            "offset",
            {"records_path": "r", "offset_path": "at", "total_count_path": "all"},
            limit_param="n",
        ),
        [{"r": rows(1, 2, 3), "at": 0, "all": "6"}, {"r": rows(4, 5, 6), "at": 3, "all": "6"}],
        ("n", ["3", "3"]),
    ),
    "pages to an empty one": (
        paged("page", page_param="p", initial_page=0),
        [rows(1, 2, 3), rows(4, 5), rows(6), Reply(status=204)],
        ("p", ["0", "1", "2", "3"]),
    ),
    "pages to a total": (
        paged("page", {"records_path": "r", "total_count_path": "all"}),
        [{"r": rows(1, 2, 3), "all": 6}, {"r": rows(4, 5, 6), "all": 6}],
        ("page", ["1", "2"]),
    ),
    "has_more comes before a cursor": (
        paged("page", {"records_path": "r", "has_more_path": "m", "cursor_path": "c"}),
        [{"r": [], "m": True}, {"r": rows(1, 2, 3, 4, 5, 6), "m": False, "c": "x"}],
        ("per_page", ["3", "3"]),
    ),
    "Link headers, with no pagination": (
        {"path": "/rows", "params": {"q": "a"}},
        [
            linked(rows(1, 2), '</rows?p=9>; rel="last"', "</rows?p=a,b>; REL=next"),
            linked(rows(3, 4), '<?p=1>; title="a, <b>; rel=next", <?p=3>; rel="last next"'),
            linked(rows(5, 6), '</rows?p=2>; rel="prev"'),
        ],
        ("p", [None, "a,b", "3"]),
    ),
    "links in the body": (
        paged("link", {"records_path": "value", "next_link_path": "@odata.nextLink"}),
        [{"value": rows(1, 2, 3), "@odata.nextLink": "rows?p=2"}, {"value": rows(4, 5, 6)}],
        ("p", [None, "2"]),
    ),
    "carried parameters": (
        paged("page", {"records_path": "r"}, carry_params={"session": "s.0"})
        | {"params": {"session": "new"}},
        [{"r": rows(1, 2, 3), "s": ["x"]}, {"r": rows(4, 5, 6)}, {"r": []}],
        ("session", ["new", "x", "x"]),
    ),
    "a detected cursor": (
        paged("cursor", {"auto_detect": True}),
        [{"items": rows(1, 2, 3), "next_page_token": "b"}, {"items": rows(4, 5, 6)}],
        ("cursor", [None, "b"]),
    ),
    "offsets that count from one": (
        paged("offset", {"auto_detect": True}, initial_offset=1),
        [
            {"results": rows(1, 2, 3, 4, 5), "offset": 1, "total": 6},
            {"results": rows(6), "offset": 6, "total": 6},
        ],
        ("offset", ["1", "6"]),
    ),
    "a detected total": (
        paged("offset", {"auto_detect": True}),
        [
            {"results": rows(1, 2, 3), "skip": 0, "count": 6},
            {"results": rows(4, 5, 6), "skip": 3, "count": 6},
        ],
        ("offset", ["0", "3"]),
    ),
    "a count of the page is not taken for a total": (
        paged("offset", {"auto_detect": True}),
        [
            {"data": rows(1, 2, 3), "offset": 0, "count": 3},
            {"data": rows(4, 5, 6), "offset": 3, "count": 3},
            {"data": [], "offset": 6, "count": 0},
        ],
        ("offset", ["0", "3", "6"]),
    ),
}


@pytest.mark.parametrize("name", PAGINGS)
def test_paging_reads_every_record_and_prunes_the_rest(api, web, name):
    web.map_rows(path="/rows")
    api.plays(rows(1, 7))
    web.read("load")

    connector, replies, (param, values) = PAGINGS[name]
    web.map_rows(**connector)
    api.plays(*replies)
    assert web.read("sync", "--prune").outcomes == {"applied": 5, "unchanged": 1}
    assert web.ids() == [1, 2, 3, 4, 5, 6]
    assert api.sent(param) == values


FIRST = page("b", 1, 2)
CHECKED = paged("page", {"records_path": "r", "ok_path": "ok", "error_path": "errors"})
GOOD = {"r": rows(1, 2), "ok": True, "errors": []}

FAILURES = {
    "a refused page": (BY_CURSOR, [FIRST, Reply(status=403)], "page 2 of /rows: http://"),
    "an accepted request": (BY_CURSOR, [FIRST, Reply(page(None), 202)], "answered HTTP 202"),
    "no content after a cursor": (BY_CURSOR, [FIRST, Reply(status=204)], "said that there is more"),
    "a cut in a reply": (
        BY_CURSOR,
        [FIRST, Reply(iter([b'{"data": []}']), headers={"Content-Length": 99})],
        "bytes remaining",
    ),
    "a cut in a reply of no stated length": (
        BY_CURSOR,
        [FIRST, Reply(iter([b'{"data": [{"id": 3}'])), None],
        "the reply is not JSON",
    ),
    "an empty reply": (BY_CURSOR, [FIRST, b""], "not JSON: it is empty"),
    "a login page": (BY_CURSOR, [FIRST, b"<html>"], "it is HTML or XML"),
    "an error for records": (BY_CURSOR, [FIRST, {"message": "no"}], "the reply has no 'data'"),
    "null for records": (BY_CURSOR, [FIRST, {"data": None}], "'data' is not an array"),
    "an object with no path": ({"path": "/rows"}, [FIRST], "`records_path`"),
    "not ok": (CHECKED, [GOOD, {"r": []}], "the reply's 'ok' is not true"),
    "an error": (CHECKED, [GOOD, GOOD | {"r": [], "errors": [1]}], "an error at 'errors'"),
    "a cursor that stays": (BY_CURSOR, [FIRST, page("b", 3)], "does not advance"),
    "cursors in a circle": (BY_CURSOR, [FIRST, page("c", 3), page("b", 4)], "has been read"),
    "new cursors for the same page": (BY_CURSOR, [FIRST, page("c", 1, 2)], "the same records"),
    "endless empty pages": (BY_CURSOR, [page(str(n)) for n in range(1001)], "in a row are empty"),
    "an ignored offset": (paged("offset"), [rows(1, 2)] * 2, "the same records"),
    "an offset that goes back": (
        paged("offset", {"records_path": "r", "next_offset_path": "n"}),
        [{"r": rows(1), "n": 5}, {"r": rows(2), "n": 4}],
        "the next offset is not past this one",
    ),
    "links in a circle": (
        {"path": "/rows"},
        [linked(rows(1), "<?p=2>; rel=next"), linked(rows(2), "</rows>; rel=next")],
        "has been read",
    ),
    "a malformed link": ({"path": "/rows"}, [linked(rows(1), "?p=2; rel=next")], "malformed"),
    "more and no cursor": (
        paged("cursor", {"records_path": "data", "cursor_path": "c", "has_more_path": "m"}),
        [{"data": rows(1), "m": True}],
        "gives no cursor",
    ),
    "no has_more": (
        paged("page", {"records_path": "data", "has_more_path": "more"}),
        [FIRST],
        "the reply has no 'more'",
    ),
    "a misspelled cursor path": (
        paged("cursor", {"records_path": "data", "cursor_path": "meta.nxet"}),
        [FIRST],
        "did you mean 'next'?",
    ),
}


@pytest.mark.parametrize("name", FAILURES)
def test_a_failed_read_removes_nothing_and_the_next_is_right(api, web, name):
    web.map_rows(path="/rows")
    api.plays(rows(1, 2, 3, 4))
    web.read("load")

    connector, replies, message = FAILURES[name]
    web.map_rows(**connector)
    api.plays(*replies)
    assert message in web.read("sync", "--prune", code=4).stderr
    assert web.ids() == [1, 2, 3, 4]

    web.map_rows(**BY_CURSOR)
    api.plays(FIRST, page(None, 4))
    web.read("sync", "--prune")
    assert web.ids() == [1, 2, 4]


COUNTED = paged("offset", {"records_path": "r", "total_count_path": "all"})
DOUBTS = {
    "ended after 2 of the 4 records": (COUNTED, [{"r": rows(1, 2), "all": 4}, {"r": [], "all": 4}]),
    "the pages shifted": (
        COUNTED,
        [{"r": rows(1), "all": 3}, {"r": rows(2), "all": 2}, {"r": [], "all": 2}],
    ),
    "found no cursor": (paged("cursor", {"auto_detect": True}), [{"rows": rows(1, 2), "to": "b"}]),
    "whose 'after' may lead": (BY_CURSOR, [{"data": rows(1, 2), "paging": {"after": "b"}}]),
    "whose 'next' may lead": (
        paged("link", {"auto_detect": True}),
        [{"results": rows(1, 2), "next": "?p=2"}],
    ),
    "HTTP 206": ({"path": "/rows"}, [Reply(rows(1, 2), 206)]),
    "names a next one": (BY_CURSOR, [linked(page(None, 1, 2), "<?p=2>; rel=next")]),
}


@pytest.mark.parametrize("doubt", DOUBTS)
def test_a_read_that_may_have_missed_records_prunes_nothing(api, web, doubt):
    web.map_rows(path="/rows")
    api.plays(rows(2, 3, 4))
    web.read("load")

    connector, replies = DOUBTS[doubt]
    web.map_rows(**connector)
    api.plays(*replies)
    assert doubt in web.read("sync", "--prune", code=5).stderr
    api.plays(*replies)
    assert doubt in web.read("load").stderr
    assert web.ids() == [1, 2, 3, 4]


def test_added_fields_fill_in_and_never_override(api, web):
    response = {"records_path": "r", "batch_metadata_paths": {"a": "meta.a", "b": "meta.b"}}
    annotations = {"b": "fixed", "c": 7, "d": ["x"]}
    web.map_rows(*"abcd", **paged("link", response), row_annotations=annotations)
    api.plays(
        linked({"r": [{"id": 1, "a": "own", "c": None}], "meta": {"a": 1}}, "<?2>; rel=next"),
        {"r": [{"id": 2}, "text"], "meta": {"a": 2, "b": "page"}},
    )
    assert web.read("load", code=3).outcomes == {"applied": 2, "invalid": 1}
    assert web.rows() == {
        1: {"a": "own", "b": "fixed", "d": ["x"]},
        2: {"a": 2, "b": "page", "c": 7, "d": ["x"]},
    }
    assert [reject["position"] for reject in web.rejects()] == ["/rows:3"]


def test_a_request_is_sent_as_the_manifest_spells_it(api, web):
    web.map_rows(path="all rows?x=%41", method="post", headers={"X-Team": "a b", "X-No": ""})
    text = (web.folder / web.manifest).read_text()
    params = "params: {a: 007, b: no, c: [1, 'é &'], d: null, e: '{\"f\": 1}'}, watermark: w, "
    web.write(web.manifest, text.replace('"method"', params + '"method"'))
    web.url += "/v1/"
    web.read("load")
    (request,) = api.requests
    assert (request.method, request.path) == ("POST", "/v1/all%20rows")
    assert (request.headers["X-Team"], request.headers["X-No"]) == ("a b", "")
    assert request.pairs == [
        ("x", "A"),
        ("a", "007"),
        ("b", "no"),
        ("c", "1"),
        ("c", "é &"),
        ("e", '{"f": 1}'),
    ]


def map_children(web, **parent):
    web.map_rows(
        "team",
        "name",
        others=[{"name": "teams", "path": "/teams"} | parent],
        path="/teams/{name}/rows",
        params={"of": "<{name}>{team}"},
        parent={"connector": "teams", "fields": {"name": "info.name", "team": "id"}},
    )


def teams(*names):
    return [{"id": number, "info": {"name": name}} for number, name in enumerate(names)]


def test_a_parents_values_stay_text_in_paths_and_parameters(api, web):
    map_children(web)
    awkward = "../a/b?c=d&e#f %41{team}é\r\n"
    api.plays(teams("x", None, awkward), rows(1), [{"id": 2, "team": "own"}])
    assert web.read("sync", "--prune").report["warnings"] == []
    assert [(request.path, request.pairs) for request in api.requests[1:]] == [
        ("/teams/x/rows", [("of", "<x>0")]),
        (
            "/teams/..%2Fa%2Fb%3Fc%3Dd%26e%23f%20%2541%7Bteam%7D%C3%A9%0D%0A/rows",
            [("of", f"<{awkward}>2")],
        ),
    ]
    assert web.rows() == {1: {"name": "x", "team": 0}, 2: {"name": awkward, "team": "own"}}


def test_children_are_pruned_only_when_every_parent_was_asked(api, web):
    map_children(web)
    api.plays(teams("x", "private"), rows(1), rows(2))
    web.read("load")
    for name in ("..", ".", "", ["list"]):
        api.plays(teams("x", name), rows(1))
        assert "record 2 of 'teams'" in web.read("sync", "--prune", code=5).stderr

    api.plays(teams("x", "private"), rows(1), Reply(status=404))
    failed = web.read("load", code=4).stderr
    assert "page 1 of /teams/{name}/rows for record 2 of 'teams'" in failed
    assert "private" not in failed

    api.plays(teams("x"), rows(1))
    web.write("patch.yaml", "[{connector: teams, params: {only: x}}]")
    assert "'teams', that is patched" in web.read("load", "--patch", "patch.yaml").stderr
    assert web.ids() == [1, 2]
    api.plays(teams("x"), rows(1))
    web.read("load")
    assert web.ids() == [1]


def test_a_grandparents_values_reach_a_single_record(api, web):
    teams_of_org = {
        "name": "teams",
        "path": "/{org}/teams",
        "parent": {"connector": "orgs", "fields": {"org": "id"}},
    }
    web.map_rows(
        "org",
        others=[{"name": "orgs", "path": "/orgs"}, teams_of_org],
        **paged("link", {"records_path": "."}) | {"path": "/{org}/{team}"},
        parent={"connector": "teams", "fields": {"org": "org", "team": "id"}},
    )
    replies = {"/orgs": rows("a", "b"), "/a/teams": rows(1, 2), "/b/teams": rows(1)}
    api.answer = lambda request: replies.get(request.path, {"id": request.path})
    web.read("load")
    assert web.rows() == {"/a/1": {"org": "a"}, "/a/2": {"org": "a"}, "/b/1": {"org": "b"}}
    shown = reknit("check", web.manifest, "--show-queries", cwd=web.folder)
    assert "GET /{org}/{team}, for each record of 'teams'" in shown.stdout


def test_a_patch_cannot_make_parents_circle(web):
    map_children(web)
    web.write("patch.yaml", "[{connector: teams, parent: {connector: c, fields: {a: b}}}]")
    assert "form a circle" in web.read("load", "--patch", "patch.yaml", code=2).stderr
