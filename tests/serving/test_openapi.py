import subprocess
import sys

import schemathesis

CHECKS = (
    "not_a_server_error",
    "status_code_conformance",
    "content_type_conformance",
    "response_schema_conformance",
    "unsupported_method",
)


def run_schemathesis(host, folder, checks, *options):
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{host.url}/openapi.json"]
    command += ["--seed", "1", "--max-examples", "15", "--generation-database", "none"]
    command += ["--phases", "coverage,fuzzing", "--suppress-health-check", "all"]
    command += ["--checks", ",".join(checks), *options]
    done = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stdout + done.stderr
    assert "passed" in done.stdout


def test_the_document_is_valid_openapi(client):
    schemathesis.openapi.from_dict(client.get("/openapi.json").json()).validate()


def test_the_document_names_each_route_of_the_api_with_its_method(client):
    paths = client.get("/openapi.json").json()["paths"]
    posted = {"/predict", "/models/{model}/predict-file"}
    got = {"/models", "/models/{model}", "/models/{model}/schema", "/metrics"}
    assert paths.keys() == posted | got | {"/livez", "/healthz", "/readyz"}
    assert {path for path, item in paths.items() if "post" in item} == posted


def test_replies_to_generated_requests_match_the_document(host, tmp_path):
    run_schemathesis(host, tmp_path, CHECKS)


def test_every_request_that_the_document_allows_is_answered(host, tmp_path):
    options = ["--include-path", "/predict", "--mode", "positive"]
    run_schemathesis(host, tmp_path, ["positive_data_acceptance"], *options)
