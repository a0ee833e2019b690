"""Holds real replies to openapi.yaml."""

import json
import re
from pathlib import Path

import jsonschema
import yaml

ROOT = Path(__file__).resolve().parents[2]
SPEC = yaml.safe_load((ROOT / "openapi.yaml").read_text())
Validator = jsonschema.validators.validator_for({"$schema": "https://json-schema.org/draft/2020-12/schema"})


def follow(node):
    """What a node refers to, or the node itself."""
    if "$ref" not in node:
        return node
    target = SPEC
    for key in node["$ref"].split("/")[1:]:
        target = target[key]
    return follow(target)


def validator(schema):
    return Validator({**schema, "components": SPEC["components"]})


def branches(schema, value):
    """The schema, and those inside it that apply to the value as a whole."""
    schema = follow(schema)
    chosen = [one for one in schema.get("oneOf", []) + schema.get("anyOf", []) if validator(one).is_valid(value)]
    return [schema] + [inner for one in schema.get("allOf", []) + chosen for inner in branches(one, value)]


def check_documented(schema, value):
    """The spec leaves replies open to new members, so validating alone would miss one that it forgot."""
    parts = branches(schema, value)
    if isinstance(value, list):
        for item in (item for item in value if isinstance(item, dict)):
            check_documented(next(part["items"] for part in parts if "items" in part), item)
    elif isinstance(value, dict) and not any(part.get("additionalProperties") for part in parts):
        members = {name: member for part in parts for name, member in part.get("properties", {}).items()}
        for name in value:
            assert name in members, f"openapi.yaml does not describe {name}"
            check_documented(members[name], value[name])


def check_value(schema, value):
    validator(schema).validate(value)
    check_documented(schema, value)


def responses_of(method, path):
    if method == "OPTIONS" and path != "/v1/uploads":
        return {"204": {"description": "A CORS preflight."}, "4XX": SPEC["components"]["responses"]["Refusal"]}
    for pattern, item in SPEC["paths"].items():
        if re.fullmatch(re.sub(r"{\w+}", "[^/]+", pattern), path.partition("?")[0]) and method.lower() in item:
            return item[method.lower()]["responses"]
    return {"4XX": SPEC["components"]["responses"]["Refusal"]}


def check_reply(method, path, status, headers, body):
    responses = responses_of(method, path)
    response = follow(responses.get(str(status)) or responses[f"{status // 100}XX"])
    assert all(
        name in headers for name, header in response.get("headers", {}).items() if follow(header).get("required")
    )
    if "content" not in response or method == "HEAD":
        assert body == b""
        return
    media = headers.get_content_type()
    schema = response["content"][media]["schema"]
    if media.endswith("json"):
        check_value(schema, json.loads(body))
    if media == "application/problem+json":
        assert json.loads(body)["status"] == status
