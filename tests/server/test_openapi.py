import subprocess
import sys

import jsonschema_rs

from pwdist_server.tokens import TokenSet


def test_schemathesis_checks_pass(server, tmp_path):
    # A batch of too many passwords may be too large a body, too.
    statuses = "[checks.negative_data_rejection]\nexpected-statuses = [400, 405, 413, 415, 422]"
    (tmp_path / "schemathesis.toml").write_text(statuses)
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{server.url}openapi.json"]
    options = ["--url", server.url, "--checks", "all", "--max-examples", "30", "--seed", "0"]
    result = subprocess.run([*command, *options], cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr


def test_responses_not_covered_by_fuzzing_match_schema(make_service):
    client = make_service(rate_limit="2/hour", tokens=TokenSet(["t" * 20])).test_client()
    document = client.get("/openapi.json").json
    documented_responses = document["paths"]["/v1/strength"]["post"]["responses"]
    for status, request in [
        (200, {"json": {"password": "vK8#qz2Lw!9xTd" * 73}}),
        (200, {"json": {"password": "kim1990", "user_inputs": ["kim"]}}),
        (401, {"json": {"password": "x"}, "headers": {"Authorization": "Bearer x"}}),
        (413, {"json": {"password": "x" * 70_000}}),
        (415, {"data": "x"}),
        (429, {"json": {"password": "x"}}),
    ]:
        response = client.post("/v1/strength", **request)
        assert response.status_code == status
        schema = documented_responses[str(status)]["content"][response.mimetype]["schema"]
        jsonschema_rs.validate({**schema, "components": document["components"]}, response.json)
