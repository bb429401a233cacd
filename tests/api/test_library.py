import pytest

import render
from tests.objects import config_map, one, secret, stream, workload


def test_every_change_to_the_objects_shows_in_the_yaml():
    text = f"# A comment\n{stream(config_map())}---\n" + stream(workload()).replace(
        "spec:", "spec:\n  replicas: ${N}", 1
    )
    result = render.inject(text, "app")
    before = result.to_yaml()
    assert result.objects and result.to_yaml() == before
    one(result, "Deployment")["metadata"]["labels"] = {"added": "yes"}
    result.objects.remove(one(result, "Service"))
    result.objects.append(secret(a="b"))
    assert render.diff(result.to_yaml(), result.objects) == render.diff(result, result.objects) == []
    assert result.to_yaml().startswith(f"# A comment\n{stream(config_map())}")
    assert "replicas: ${N}\n" in result.to_yaml()
    result.objects = [config_map()]
    assert render.diff(result.to_yaml(), config_map()) == []


@pytest.mark.parametrize(
    "call",
    [
        lambda: render.build(project=3),
        lambda: render.build(["a"]),
        lambda: render.build(provider="mco", values=[1]),
        lambda: render.build(provider="mco", waive=[None]),
        lambda: render.build(provider="mco", value={}),
        lambda: render.write(None, provider="mco"),
        lambda: render.write("out", provider="mco", jobs="2"),
        lambda: render.inject(workload(), 3),
        lambda: render.inject(workload(), [["app"]]),
        lambda: render.inject(workload(), "app", mirrors={"a": None}),
        lambda: render.inject(workload(), "app", namespace=3),
        lambda: render.inject(workload(), render.Protect(workload="app", listen_port="x")),
        lambda: render.check(),
        lambda: render.check(None),
        lambda: render.check(workload(), deny="nothing"),
        lambda: render.audit(workload(), apps=[3]),
        lambda: render.diff(workload(), workload(), mask=3),
        lambda: render.review(None),
        lambda: render.init("a\0"),
    ],
)
def test_a_wrong_argument_is_a_render_error(call, cli):
    with pytest.raises(render.RenderError):
        call()


def test_objects_may_be_any_iterable_and_wrong_types_are_render_errors():
    result = render.inject(workload(), "app")
    text = result.to_yaml()
    result.objects = (each for each in result.objects)
    assert (result.to_yaml(), result.to_yaml()) == (text, text)
    for mistake in (lambda: setattr(result, "objects", 5), lambda: result.extra(5), lambda: render.Protect(5)):
        with pytest.raises(render.RenderError):
            mistake()
