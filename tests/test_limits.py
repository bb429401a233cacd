import resource
import subprocess

import pytest

from render.limits import MAX_BYTES
from tests.objects import limited, write

HEAD = "apiVersion: v1\nkind: Thing\nmetadata: {name: a}\n"


LAUGHS = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(30))
DEEP_ALIASES = "a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(2000))
CRD = "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: a}\n"
BOMBS = {
    "brackets": ("a.yaml", HEAD + "a: " + "[" * 1_000_000, "nested deeper"),
    "brackets in a CRD": ("a.yaml", CRD + "a: " + "[" * 1_000_000, "nested deeper"),
    "dashes": ("a.yaml", CRD + "a:\n" + "- " * 1_000_000, "nested deeper"),
    "json": ("a.yaml", '{"a":' * 1_000_000, "nested deeper"),
    "aliases": ("a.yaml", HEAD + LAUGHS, "aliases expand"),
    "aliases in a CRD": ("a.yaml", CRD + LAUGHS, "aliases expand"),
    "aliases of a long string": ("a.yaml", f"{HEAD}a: &a {'x' * 1_000_000}\nb: [{'*a,' * 100_000}]", "aliases expand"),
    "deep aliases": ("a.yaml", HEAD + DEEP_ALIASES, "nested deeper"),
    "an alias in itself": ("a.yaml", HEAD + "a: &a [*a]", "no finished anchor"),
    "size": ("a.yaml", None, "larger than"),
    "includes": ("a.j2", "{% include 'a.j2' %}", "recurses without end"),
    "macros": ("a.j2", "{% macro m() %}{{ m() }}{{ m() }}{% endmacro %}{{ m() }}", "recurses without end"),
    "loops": ("a.j2", "{% for a in range(99999) %}{% for b in range(99999) %}x{% endfor %}{% endfor %}", "limit"),
    "padding": ("a.j2", "{{ ['a'] | map('center', 10**10) | list }}", "limit"),
    "formats": ("a.j2", "{{ '%9999999999s' is odd }}", "limit"),
    "a list that extends itself": (
        "a.j2",
        "{% set a = [1] %}{% for i in range(40) %}{% do a.extend(a) %}{% endfor %}",
        "limit",
    ),
    "comparing shared lists": (
        "a.j2",
        "{% set a = [1] %}{% set b = [1] %}" + "{% set a = [a, a] %}{% set b = [b, b] %}" * 60 + "{{ a == b }}",
        "limit",
    ),
    "a huge number": ("a.j2", "{{ 10 ** 5000 }}", "too large"),
    "multiplying": ("a.j2", "{{ 'a' * 10**10 }}", "limit"),
    "powers": ("a.j2", "{{ 9 ** (9 ** 9) }}", "limit"),
    "doubling": (
        "a.j2",
        "{% set n = namespace(s='a') %}{% for i in range(99) %}{% set n.s = n.s ~ n.s %}{% endfor %}",
        "limit",
    ),
    "shared lists": (
        "a.j2",
        "{% set n = namespace(s=[]) %}{% for i in range(99) %}{% set n.s = [n.s, n.s] %}{% endfor %}{{ n.s }}",
        "limit",
    ),
    "long values in a loop": (
        "a.j2",
        "{% set s = 'a' * 999999 %}{% for i in range(9999) %}{{ [s] }}{% endfor %}",
        "limit",
    ),
}


@pytest.mark.parametrize("case", BOMBS)
def test_past_a_limit(tmp_path, case):
    name, text, message = BOMBS[case]
    write(tmp_path, {"render.yaml": f"sources: [{name}]", name: text or "#" * (MAX_BYTES + 1)})
    done = subprocess.run(
        ["render", "build"],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        preexec_fn=limited(resource.RLIMIT_AS, 2 << 30),
        timeout=60,
    )
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr.startswith(f"error: {name}")
    assert message in done.stderr
