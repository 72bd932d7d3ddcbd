"""schemathesis against our own server. Set GRAPHTRANS_FUZZ_EXAMPLES for a longer run."""

import json
import os
import subprocess
import sys

import pytest

from tests.service.running import PATIENCE, Server

CHECKS = (
    "not_a_server_error",
    "status_code_conformance",
    "content_type_conformance",
    "response_headers_conformance",
    "response_schema_conformance",
)
# Without names that exist, nearly every request would end at a 404.
CONFIG = """
[dictionaries.names]
values = ["fuzzed"]
[dictionaries.nodes]
values = ["G1", "G2", "G3", "G4"]
[dictionaries.files]
values = {files}
[dictionaries.jobs]
values = ["{job}"]

[parameters]
"path.name" = {{ dictionary = "names", probability = 0.9 }}
"path.identifier" = {{ dictionary = "jobs", probability = 0.9 }}
"path.file" = {{ dictionary = "files", probability = 0.9 }}
"query.node" = {{ dictionary = "nodes", probability = 0.7 }}
"body.node" = {{ dictionary = "nodes", probability = 0.7 }}
"body.graph" = {{ dictionary = "names", probability = 0.9 }}

[[operations]]
include-method = "DELETE"
parameters = {{ "path.name" = "doomed", "path.identifier" = "{doomed}" }}

[[operations]]
include-path = "/api/v1/graphs/{{name}}/rename"
parameters = {{ "path.name" = "renamed" }}
"""


@pytest.fixture
def server(tmp_path):
    """A real one, because a fuzzed job may never end."""
    with Server(tmp_path / "served", "--nice=0") as running:
        yield running


@pytest.mark.slow
def test_no_500_and_no_reply_outside_the_schema(tmp_path, server, genes):
    server.upload("fuzzed", genes.text)
    for name in ("doomed", "renamed"):
        server.upload(name, "a\tb\n")
    start = {"graph": "fuzzed", "labels": genes.labels}
    for name in ("fuzzed", "doomed"):
        server.api.post("/campaigns", json={"name": name, **start})
    job = server.run(kind="label", **start)
    doomed = server.submit(kind="label", graph="fuzzed", labels={})
    files = json.dumps([link.rpartition("/")[2] for link in job["downloads"]])
    config = CONFIG.format(job=job["id"], doomed=doomed, files=files)
    (tmp_path / "schemathesis.toml").write_text(config)
    command = [
        *(sys.executable, "-c", "from schemathesis.cli import schemathesis; schemathesis()"),
        *("run", f"{server.url}/openapi.json", f"--checks={','.join(CHECKS)}"),
        *("--seed=1", "--phases=fuzzing", "--suppress-health-check=all", "--no-shrink"),
        f"--max-examples={os.environ.get('GRAPHTRANS_FUZZ_EXAMPLES', 4)}",
        f"--request-timeout={PATIENCE}",
    ]
    ran = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    for left in server.api.get("/jobs", params={"graph": "fuzzed", "limit": 1000}).json()["items"]:
        server.api.delete(f"/jobs/{left['id']}")
    log = server.log.read_text()
    print(ran.stdout[-6000:], ran.stderr, log.partition("Traceback")[2])
    assert ran.returncode == 0 and "Traceback" not in log
    for reached in ("fuzzed/nodes 200", "fuzzed/draws 200", "graphs/doomed 204"):
        assert reached in log
