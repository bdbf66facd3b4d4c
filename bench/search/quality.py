"""Scores `tools.$search` on queries.tsv, over the operations of GitHub's REST API and of 13 AWS services.

    quality.py GITHUB_OPENAPI_JSON BOTOCORE_DATA_FOLDER

The first is generated/api.github.com.json of the npm package @octokit/openapi, and the second is botocore/data.
"""

import gzip
import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from hutch import Sandbox, Tool

SERVICES = "cloudwatch dynamodb ecs iam kms lambda logs route53 s3 secretsmanager sesv2 sns sqs"


def tool(name: str, description: str, fields: dict[str, str]) -> Tool:
    properties = {field: {"description": text} for field, text in fields.items()}
    return Tool(lambda **_: None, name, description, {"type": "object", "properties": properties})


def github_tools(path: Path) -> Iterator[Tool]:
    api = json.loads(path.read_bytes())

    def resolved(part: Any) -> Any:
        return api["components"][part["$ref"].split("/")[2]][part["$ref"].split("/")[3]] if "$ref" in part else part

    for methods in api["paths"].values():
        for operation in methods.values():
            fields = {it["name"]: it.get("description", "") for it in map(resolved, operation.get("parameters", []))}
            body = operation.get("requestBody", {}).get("content", {}).get("application/json", {}).get("schema", {})
            fields |= {name: it.get("description", "") for name, it in resolved(body).get("properties", {}).items()}
            name = "github." + operation["operationId"].replace("/", ".").replace("-", "_")
            yield tool(name, f"{operation['summary']}\n\n{operation.get('description', '')}", fields)


def aws_tools(folder: Path) -> Iterator[Tool]:
    def prose(part: Any) -> str:
        return re.sub(r"<[^>]*>", "", part.get("documentation", "")).strip()

    for service in SERVICES.split():
        api = json.loads(gzip.decompress(max(folder.glob(f"{service}/*/service-2.json.gz")).read_bytes()))
        for name, operation in api["operations"].items():
            members = api["shapes"][operation["input"]["shape"]]["members"] if "input" in operation else {}
            yield tool(f"{service}.{name}", prose(operation), {field: prose(it) for field, it in members.items()})


def main() -> None:
    tools = [*github_tools(Path(sys.argv[1])), *aws_tools(Path(sys.argv[2]))]
    box, ranks = Sandbox(tools), []
    for line in Path(__file__).with_name("queries.tsv").read_text().splitlines()[1:]:
        query, wanted = line.split("\t")
        if unknown := set(wanted.split()) - {it.name for it in tools}:
            raise SystemExit(f"the catalogue lacks {unknown}")
        found = box.run(f"tools.$search({json.dumps(query)}, Infinity).map((it) => it.name)").value
        ranks.append(next((at for at, name in enumerate(found, 1) if name in wanted.split()), len(tools)))
        if ranks[-1] > 1 and len(ranks) % 2:
            print(f"{ranks[-1]:4}  {query}: {' '.join(found[:3])}")
    print(f"{len(tools)} tools")
    for title, some in (("odd", ranks[::2]), ("even", ranks[1::2])):
        shares = (f"top {most}: {sum(rank <= most for rank in some)}" for most in (1, 5, 10))
        print(f"{len(some)} {title} queries;", ", ".join(shares))


if __name__ == "__main__":
    main()
