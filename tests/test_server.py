import os
import threading
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import httpx
import pytest
import uvicorn
from helpers import running

from medshot.formats.records import to_record
from medshot.web import tagging
from medshot.web.guards import MOST_BYTES
from medshot.web.running import listen

CONFIG = """<View><Labels name="ner" toName="note"><Label value="DRUG"/>
<Label value="Problem" predicted_values="Symptom,Condition"/></Labels>
<Text name="note" value="$body"/></View>"""


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with running("serve", "--port", 0, cwd=tmp_path_factory.mktemp("serve")) as (process, address):
        with httpx.Client(
            base_url=address.removesuffix("/tag"), trust_env=False, timeout=60
        ) as client:
            yield client
        process.terminate()
        assert process.communicate()[1] == ""  # Nothing that was sent is logged.


def test_concurrent_answers_equal_the_model_s(client, bundled):
    requests = [
        [f"😷 Took {n} mg of aspirin.", "", "Fever. " * n][: 1 + n % 3] for n in range(32)
    ] + [[]]
    with ThreadPoolExecutor(32) as pool:
        answers = pool.map(
            lambda texts: client.post("/tag", json={"texts": texts}).json(), requests
        )
    for texts, answer in zip(requests, answers, strict=True):
        assert answer == {"documents": list(map(to_record, bundled.tag_many(texts)))}
    assert client.get("/health").json() == {"status": "UP"}


@pytest.mark.parametrize(
    ("request_", "status"),
    [
        ({"json": {"text": "SECRET"}}, 422),
        ({"json": {"texts": ["SECRET", 5]}}, 422),
        ({"content": '{"texts": ["SECRET"', "headers": {"content-type": "application/json"}}, 422),
        ({"content": "[" * 200_000, "headers": {"content-type": "application/json"}}, 400),
        ({"json": {"texts": [""] * (tagging.MOST_TEXTS + 1)}}, 413),
        ({"content": b" " * (MOST_BYTES + 1)}, 413),
        ({"content": iter([b" " * (MOST_BYTES // 4)] * 5)}, 413),
        ({"json": {"texts": []}, "headers": {"host": "attacker.example"}}, 403),
        ({"json": {"texts": []}, "headers": {"origin": "http://attacker.example"}}, 403),
    ],
    ids=range(9),
)
def test_bad_requests_are_refused(client, request_, status):
    response = client.post("/tag", **request_)
    assert response.status_code == status
    assert "SECRET" not in response.text


def test_label_studio_gets_its_own_names(client):
    assert client.post("/setup", json={"project": "1", "schema": CONFIG}).json()["model_version"]
    task = {"id": 1, "data": {"body": "On 3 May, took aspirin for a headache."}}
    [result] = client.post("/predict", json={"tasks": [task], "label_config": CONFIG}).json()[
        "results"
    ]
    spans = [
        (r["from_name"], r["to_name"], r["value"]["text"], r["value"]["labels"])
        for r in result["result"]
    ]
    assert spans == [("ner", "note", "aspirin", ["DRUG"]), ("ner", "note", "headache", ["Problem"])]


def test_the_api_page_needs_no_other_host(client, page):
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    page.goto(str(client.base_url.join("/docs")))
    page.get_by_text("/tag", exact=True).wait_for()
    assert {urlsplit(url).hostname for url in requested if url.startswith("http")} == {"127.0.0.1"}


def test_another_interface_needs_the_token(tmp_path):
    environment = {key: value for key, value in os.environ.items() if key != "MEDSHOT_TOKEN"}
    with running("serve", "--port", 0, "--host", "0.0.0.0", cwd=tmp_path, env=environment) as (
        _,
        address,
    ):
        url, token = address.replace("0.0.0.0", "127.0.0.1").split("?token=")

        def status(**options):
            return httpx.post(url, json={"texts": []}, trust_env=False, **options).status_code

        assert status() == status(params={"token": "é"}) == 401
        assert status(params={"token": token}) == status(auth=("any", token)) == 200
        assert status(headers={"authorization": f"Bearer {token}"}) == 200


def test_a_full_queue_is_refused_at_once_and_a_failure_hides_the_text(monkeypatch, capsys):
    entered, release = threading.Event(), threading.Event()

    class Stuck:
        def tag_many(self, notes, jobs):
            note = next(notes)
            entered.set()
            release.wait(30)
            raise KeyError(note.text)

    monkeypatch.setattr(tagging, "MOST_WAITING", 1)
    listener, address = listen("127.0.0.1", 0)
    app = tagging.tagging_app(Stuck(), "127.0.0.1", None, None)
    server = uvicorn.Server(uvicorn.Config(app, log_level="error", lifespan="off", ws="none"))
    with ThreadPoolExecutor(2) as pool, httpx.Client(trust_env=False, timeout=30) as client:
        pool.submit(server.run, [listener])
        try:
            first = pool.submit(client.post, f"{address}/tag", json={"texts": ["SECRET"]})
            assert entered.wait(30)
            assert client.post(f"{address}/tag", json={"texts": ["b"]}).status_code == 429
            release.set()
            assert first.result().status_code == 500
        finally:
            server.should_exit = True
    assert "SECRET" not in first.result().text + capsys.readouterr().err
