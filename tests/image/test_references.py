import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import astuple

from render.image import reference

DIGEST = "@sha256:" + "a" * 64


@pytest.mark.parametrize(
    ("text", "parts", "repository"),
    [
        ("nginx", ("", "nginx", "", ""), "docker.io/library/nginx"),
        ("index.docker.io/a/b:1", ("index.docker.io", "a/b", "1", ""), "docker.io/a/b"),
        ("host:5000/a:1" + DIGEST, ("host:5000", "a", "1", DIGEST[1:]), "host:5000/a"),
        ("host:5000", ("", "host", "5000", ""), "docker.io/library/host"),
        ("[::1]:5000/a" + DIGEST, ("[::1]:5000", "a", "", DIGEST[1:]), "[::1]:5000/a"),
    ],
)
def test_references(text, parts, repository):
    assert (astuple(reference.parse(text)), reference.parse(text).repository) == (parts, repository)


@given(st.text("a1.:/@-_A ", max_size=14))
def test_a_reference_loses_nothing(text):
    if image := reference.parse(text):
        assert (image.registry and image.registry + "/") + image.path + image.version == text
