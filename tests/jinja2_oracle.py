"""Reads [[template, values], ...] and prints what Jinja2 and PyYAML make of each."""

import json
import sys

import jinja2
import yaml

request = json.load(sys.stdin)
environment = jinja2.Environment(
    loader=jinja2.DictLoader(request["files"]), keep_trailing_newline=True
)
results = [
    yaml.safe_load(environment.from_string(template).render(values))
    for template, values in request["cases"]
]
json.dump(results, sys.stdout)
