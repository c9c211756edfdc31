"""Reads [[template, values], ...] and prints what Jinja2, Ansible's filters and PyYAML make of each."""

import functools
import json
import sys

import jinja2
import yaml
from ansible.plugins.filter import core, mathstuff
from ansible.plugins.test import core as core_tests
from ansible.plugins.test import mathstuff as math_tests

request = json.load(sys.stdin)
environment = jinja2.Environment(
    loader=jinja2.DictLoader(request["files"]), keep_trailing_newline=True
)
for module in (core, mathstuff):
    for name, function in module.FilterModule().filters().items():
        environment.filters.setdefault(name, function)
for module in (core_tests, math_tests):
    environment.tests.update(module.TestModule().tests())
compiled = functools.cache(environment.from_string)


def outcome(template, values):
    try:
        data = yaml.safe_load(compiled(template).render(values))
        return {"Ok": json.loads(json.dumps(data, allow_nan=False))}
    except Exception as error:  # noqa: BLE001
        return {"Err": repr(error)}


json.dump([outcome(*case) for case in request["cases"]], sys.stdout)
