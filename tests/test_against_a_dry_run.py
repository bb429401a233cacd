"""`check` and `diff`, judged by a real API server's dry run. With `-s` it prints the figures in the manual."""

import json
import os
from collections import Counter
from functools import partial

import pytest
import yaml

import render
from render.fields import dig
from render.kube.schema.rules.index import DROPPED_FIELDS
from render.kube.schema.shapes import table
from render.manifests import inputs
from tests.cluster import wait_for
from tests.compare import updates
from tests.mistakes import mistakes
from tests.objects import TESTDATA, thing

VALID = list(yaml.safe_load_all((TESTDATA / "valid.yaml").read_text()))
[CRD] = [each for each in VALID if each["kind"] == "CustomResourceDefinition"]
ROUNDS = int(os.environ.get("RENDER_FUZZ_ROUNDS", "3000"))
SEED = int(os.environ.get("RENDER_FUZZ_SEED", "1"))
OF_THE_SERVER = ("schema", "name-invalid")


def address(found, namespace):
    version, kind = found["apiVersion"], found["kind"]
    plural = kind.lower().removesuffix("y") + ("ies" if kind.endswith("y") else "es" if kind.endswith("s") else "s")
    is_global = f"{version.rpartition('/')[0]}/{kind}" in table().cluster_kinds
    return f"/api{'s' if '/' in version else ''}/{version}{'' if is_global else f'/namespaces/{namespace}'}/{plural}"


def prepare(cluster, namespace):
    cluster.request("/api/v1/namespaces", thing("v1", "Namespace", namespace, None))
    cluster.request(address(CRD, ""), CRD)
    wait_for(lambda: cluster.request("/apis/example.com/v1/shops")[0] == 200, "the CRD")
    wait_for(lambda: cluster.request(f"/api/v1/namespaces/{namespace}/serviceaccounts/default")[0] == 200, "an account")


def refusal_to_create(cluster, found):
    """Why the server finds the object invalid; "" if it does not; None if admission or its state decides."""
    status, answer = cluster.request(f"{address(found, 'dry-run')}?dryRun=All&fieldValidation=Strict", found)
    if status in (400, 422):
        return None if "namespace of the provided object" in answer["message"] else answer["message"]
    return "" if status in (201, 409) else None


def errors_in(found):
    together = [CRD, found] if found["kind"] == "Shop" else [found]
    findings = render.check(together, kube_version=table().version)
    return [each.message for each in findings if each.severity == "error" and each.check in OF_THE_SERVER]


def judge(cases, refusal_of, errors_of):
    tally, missed, false = Counter(), [], []
    for found, what in cases:
        if (refusal := refusal_of(found)) is None:
            continue
        errors = errors_of(found)
        tally["rejected" if refusal else "accepted"] += 1
        if refusal and not errors:
            missed.append(f"{what} -> {refusal}")
        elif errors and not refusal:
            false.append(f"{what} -> {errors[0]}")
    print(
        f"{tally['rejected']} rejected, {len(missed)} of them missed; {tally['accepted']} accepted, {len(false)} false"
    )
    return 1 - len(missed) / tally["rejected"], missed, false


@pytest.fixture(scope="module")
def server(cluster):
    prepare(cluster, "dry-run")
    return cluster


def test_the_unspoilt_objects_pass_both(server):
    assert [(refusal_to_create(server, each), errors_in(each)) for each in VALID] == [("", [])] * len(VALID)


def test_check_reports_what_the_server_rejects_and_nothing_that_it_accepts(server):
    caught, missed, false = judge(mistakes(VALID, ROUNDS, SEED), partial(refusal_to_create, server), errors_in)
    assert false == []
    assert caught >= 0.95, "\n".join(missed)


def test_on_the_objects_of_real_releases(server, real):
    found = [each.data for path in sorted((real / "corpus").glob("*.yaml")) for each in inputs.read(path)]
    found = [each for each in found if f"{each['apiVersion']}/{each['kind']}" in table().kinds]
    found = [json.loads(text) for each in found if "${" not in (text := json.dumps(each)) and len(text) < 9000]
    for each in found:
        each["metadata"].pop("namespace", None)
    caught, missed, false = judge(mistakes(found, ROUNDS // 2, SEED), partial(refusal_to_create, server), errors_in)
    assert false == []
    assert caught >= 0.95, "\n".join(missed)


@pytest.fixture(scope="module")
def installed(server):
    """The valid objects, but for those that would act on the server's other users."""
    prepare(server, "upgrade")
    active = ("Webhook", "APIService", "LimitRange", "ResourceQuota", "Namespace", "CustomResourceDefinition")
    objects = [each for each in VALID if not any(word in each["kind"] for word in active)]
    for each in objects:
        assert server.request(address(each, "upgrade"), each)[0] in (201, 409)
    wait_for(lambda: "Established" in str(server.request(f"{address(CRD, '')}/shops.example.com")), "the CRD")
    return [*objects, CRD]


def refusal_to_update(cluster, old, new):
    """With a merge patch that also removes what is gone, as `kubectl apply` does."""

    def patch(before, after):
        if not isinstance(before, dict) or not isinstance(after, dict):
            return after
        return {
            key: patch(before.get(key), after.get(key))
            for key in {**before, **after}
            if before.get(key) != after.get(key)
        }

    path = f"{address(old, 'upgrade')}/{old['metadata']['name']}?dryRun=All"
    status, answer = cluster.request(path, patch(old, new), "PATCH", "application/merge-patch+json")
    return answer["message"].partition("\n")[0] if status in (403, 422) else ""


def test_the_server_agrees_with_each_listed_update(installed, server):
    for number, update in enumerate(updates.REFUSED + updates.ALLOWED):
        old, new = updates.objects(*update, name=f"update-{number}")
        status, answer = server.request(address(old, "upgrade"), old)
        assert status == 201, answer
        assert bool(refusal_to_update(server, old, new)) == (update in updates.REFUSED), update


def test_diff_marks_the_changes_that_the_server_refuses_and_no_others(installed, server):
    originals = {(each["kind"], each["metadata"]["name"]): each for each in installed}
    tally, missed, false = Counter(), [], []
    for new, what in mistakes(installed, ROUNDS, SEED):
        old = originals.get((new["kind"], dig(new, "metadata", "name")))
        # This server drops some fields, which a newer one keeps.
        if old is None or any(each in what for each in (" metadata", "containers.0.restartPolicy", *DROPPED_FIELDS)):
            continue
        if errors_in(new) or refusal_to_create(server, new) != "":
            continue  # Only a valid object shows what the update alone forbids.
        refusal, is_marked = (
            refusal_to_update(server, old, new),
            any(each.immutable or each.instead for each in render.diff(old, new)),
        )
        tally["refused" if refusal else "allowed"] += 1
        if refusal and not is_marked:
            missed.append(f"{what} -> {refusal}")
        elif is_marked and not refusal:
            false.append(f"{what} -> marked")
    print(f"{tally['refused']} refused, {len(missed)} of them missed; {tally['allowed']} allowed, {len(false)} false")
    assert not false, "\n".join(false + missed)
    assert len(missed) <= 0.05 * tally["refused"], "\n".join(missed)
