"""The API connector's logins, redirects, retries and limits, against local HTTP servers."""

import base64
import gzip
import hashlib
import itertools
import subprocess
import threading
import time
from email.utils import formatdate
from urllib.request import parse_http_list, parse_keqv_list

import pytest

from harness.streams import Api, Reply
from servers import HOST

SECRET = "s3cr3t:p@ss"
ONE = [{"id": 1}]
BASIC = "Basic " + base64.b64encode(f"ada:{SECRET}".encode()).decode()
USER = {"USERNAME": "ada", "PASSWORD": SECRET}
LOGINS = {
    "bearer": ({"TOKEN": SECRET + "\n"}, "Authorization", f"Bearer {SECRET}"),
    "prefix": ({"TOKEN": SECRET, "PREFIX": "Token"}, "Authorization", f"Token {SECRET}"),
    "api_key": ({"AUTH_TYPE": "api_key", "TOKEN": SECRET, "HEADER_NAME": "X-Key"}, "X-Key", SECRET),
    "basic": ({"AUTH_TYPE": "basic"} | USER, "Authorization", BASIC),
}


def load(web, settings, code=0, **connector):
    web.map_rows(path="/rows", conn_proxy="my-api", **connector)
    settings = {"BASE_URL": web.url} | settings
    variables = {f"MY_API_{name}": value for name, value in settings.items()}
    return web.run("load", code=code, **variables)


def moved(location, status=302):
    return Reply(status=status, headers={"Location": location})


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    """The files of a self-signed certificate for 127.0.0.1, and of its key."""
    folder = tmp_path_factory.mktemp("tls")
    request = (
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test "
        f"-addext subjectAltName=IP:{HOST} -out public.crt -keyout private.key"
    )
    subprocess.run(request.split(), cwd=folder, check=True, capture_output=True)
    return folder / "public.crt", folder / "private.key"


@pytest.mark.parametrize("name", LOGINS)
def test_a_login_is_sent_and_never_shown(api, web, name):
    settings, header, value = LOGINS[name]
    api.plays(moved("/other"), ONE)
    loaded = load(web, settings)
    assert [request.headers[header] for request in api.requests] == [value, value]

    api.plays(Reply({"error": f"bad {value}"}, 401))
    refused = load(web, settings, code=4)
    assert "answered HTTP 401" in refused.stderr
    assert not web.holds("s3cr3t", loaded, refused)
    assert not web.holds(BASIC[6:], loaded, refused)


def test_digest_answers_the_challenge(api, web):
    def md5(*parts):
        return hashlib.md5(":".join(parts).encode()).hexdigest()

    def answer(request):
        given = parse_keqv_list(parse_http_list(request.headers.get("Authorization", "")[7:]))
        middle = ("n1", given.get("nc", ""), given.get("cnonce", ""), "auth")
        if given.get("response") == md5(md5("ada", "r", SECRET), *middle, md5("GET", "/rows")):
            return ONE
        challenge = 'Digest realm="r", nonce="n1", qop="auth"'
        return Reply({"error": "who?"}, 401, {"WWW-Authenticate": challenge})

    api.answer = answer
    load(web, {"AUTH_TYPE": "digest"} | USER | {"PASSWORD": "wrong"}, code=4)
    load(web, {"AUTH_TYPE": "digest"} | USER)
    assert web.ids() == [1]


def test_a_login_in_the_url_or_the_file_is_used_and_a_databases_is_not(api, web):
    web.map_rows(path="/rows")
    web.run("load", "--connection", f"http://ada:{SECRET}@{HOST}:{api.port}")
    web.write("connections.yaml", f"default: {{base_url: '{api.url}', token: t}}")
    web.run("load", "--connections", "connections.yaml")
    web.read("load", REKNIT_CONNECTION_USERNAME="dba", REKNIT_CONNECTION_PASSWORD=SECRET)
    sent = [request.headers["Authorization"] for request in api.requests]
    assert sent == [BASIC, "Bearer t", None]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"AUTH_TYPE": "api_key"}, "set MY_API_TOKEN"),
        ({"AUTH_TYPE": "basic"}, "set MY_API_USERNAME"),
        ({"AUTH_TYPE": SECRET}, "unknown auth_type"),
        ({"TOKEN": SECRET + "\r\nX-More: 1"}, "cannot be sent in a header"),
        ({"BASE_URL": f"ftp://ada:{SECRET}@{HOST}"}, "no usable URL"),
    ],
)
def test_unfit_settings_are_refused_before_any_request(api, web, settings, message):
    refused = load(web, settings, code=2)
    assert message in refused.stderr
    assert "s3cr3t" not in refused.stderr
    assert api.requests == []


@pytest.mark.parametrize("login", ["api_key", "basic"])
@pytest.mark.parametrize("way", ["redirect", "link"])
@pytest.mark.parametrize("difference", ["host", "port", "scheme"])
def test_credentials_stay_with_their_server(api, web, certificate, login, way, difference):
    settings, header, value = LOGINS[login]
    with Api(*(certificate if difference == "scheme" else ())) as second:
        other = api if difference == "host" else second
        url = f"http://localhost:{api.port}" if difference == "host" else other.url
        onward = {
            "redirect": moved(f"{url}/abroad"),
            "link": Reply([], headers={"Link": f"<{url}/abroad>; rel=next"}),
        }
        replies = {"/rows": onward[way], "/abroad": moved(f"{api.url}/back"), "/back": ONE}
        api.answer = other.answer = lambda request: replies[request.path]
        web.url += "?key=k"
        # The way back from HTTPS to HTTP is refused.
        code = 4 if difference == "scheme" else 0
        result = load(web, settings, code=code, headers={"X-Own": "o"}, verify=str(certificate[0]))
        seen = {
            request.path: (request.headers[header], request.headers["X-Own"], request["key"])
            for request in api.requests + second.requests
        }
    nothing = (None, None, None)
    expected = {"/rows": (value, "o", "k"), "/abroad": nothing}
    if difference == "scheme":
        assert seen == expected
        assert "leads from https to http" in result.stderr
    else:
        assert seen == expected | {"/back": nothing}
        assert web.ids() == [1]


def test_redirects_are_bounded_and_stay_on_the_web(api, web):
    api.answer = lambda request: moved("/rows")
    assert "redirected more than 10 times" in load(web, {}, code=4).stderr
    api.plays(moved(web.write("local.json", '[{"id": 1}]').as_uri()))
    assert "is no http or https URL" in load(web, {}, code=4).stderr
    api.plays(moved("/a", 307), moved("/b", 303), ONE)
    load(web, {}, method="POST")
    assert [request.method for request in api.requests] == ["POST", "POST", "GET"]


def test_a_certificate_is_checked(api, web, certificate):
    with Api(*certificate) as secure:
        web.url = secure.url
        assert "set `verify`" in load(web, {}, code=4).stderr
        web.write("ca.crt", certificate[0].read_text())
        wrong_name = {"BASE_URL": f"https://localhost:{secure.port}"}
        load(web, wrong_name, code=4, verify="ca.crt")
        assert secure.requests == []
        load(web, {}, verify="ca.crt")
        load(web, wrong_name, verify=False)

        web.map_rows(path="/rows")
        web.read("load", SSL_CERT_FILE=str(certificate[0]))

        secure.plays(moved(f"{api.url}/rows"))
        assert "from https to http:" in load(web, {}, code=4, verify="ca.crt").stderr
        assert api.requests == []


def test_listed_failures_and_cuts_are_tried_again(api, web):
    def cut():
        return Reply(iter([b"[{"]), headers={"Content-Length": 9})

    quick = {"retries": 2, "retry_backoff_factor": 0}
    api.plays(Reply(status=503), cut(), ONE)
    assert load(web, {}, **quick).outcomes == {"applied": 1}
    api.plays(cut(), cut(), Reply(status=500), ONE)
    assert "HTTP 500, at the last of 3 tries" in load(web, {}, code=4, **quick).stderr
    for status, keys in [(503, {}), (404, quick), (503, quick | {"retry_status_forcelist": [404]})]:
        api.plays(Reply(status=status), ONE)
        load(web, {}, code=4, **keys)
    api.plays(Reply(status=202), ONE)
    load(web, {}, **quick, retry_status_forcelist=[202])


@pytest.mark.slow
@pytest.mark.parametrize("form", ["seconds", "date", "backoff"])
def test_no_retry_comes_before_its_time(api, web, form):
    times = []

    def answer(request):
        times.append(time.time())
        if times[-1] >= times[0] + 1:
            return ONE
        when = {"seconds": "1", "date": formatdate(times[0] + 2, usegmt=True), "backoff": []}
        return Reply(status=429, headers={"Retry-After": when[form]})

    api.answer = answer
    load(web, {}, retries=2 if form == "backoff" else 1, retry_backoff_factor=0.35)


def test_a_long_wait_is_refused(api, web):
    api.plays(Reply(status=429, headers={"Retry-After": 3600}), ONE)
    assert "left alone for 3600 seconds" in load(web, {}, code=4, retries=5).stderr


def test_a_reply_that_stalls_times_out(api, web):
    over = threading.Event()

    def trickle():
        while not over.wait(0.02):
            yield b" "

    api.plays(Reply(trickle()))
    assert "raise the connector's `timeout`" in load(web, {}, code=4, timeout=0.2).stderr
    over.set()


def test_a_reply_is_unpacked_and_bounded(api, web):
    zipped = {"Content-Encoding": "gzip"}
    api.plays(Reply(gzip.compress(b'\xef\xbb\xbf[{"id": 1, "n": NaN}]'), headers=zipped))
    load(web, {})
    for reply, message in [
        (Reply(gzip.compress(b"[" + b" " * (65 << 20) + b"]", 1), headers=zipped), "over 64 MiB"),
        (Reply(itertools.repeat(b" " * (1 << 20))), "over 64 MiB"),
        (Reply([], headers={"X-Filler": ["x" * 1000] * 270}), "headers are over 256 KiB"),
        (b"[" * 200 + b"]" * 200, "nested more than 128 levels"),
    ]:
        api.plays(reply)
        assert message in load(web, {}, code=4).stderr
    assert web.ids() == [1]
