import shutil
from xml.etree import ElementTree

import pytest

from tests.objects import TESTDATA, config_map, git, secret, service, snapshot_of, stream, workload, write

DEPLOYMENT = "golden/a/deployment_ns_app.yaml"


@pytest.fixture
def project(cli, tmp_path):
    write(
        tmp_path,
        {"render.yaml": "sources: [m]\ntargets: {a: , b: }", "m/app.yaml": workload(), "m/map.yaml": config_map()},
    )
    assert cli("test", "--update").out.endswith("0 passed, 0 failed, 2 updated\n")
    assert cli("test") == (0, "2 passed, 0 failed\n", "")
    return tmp_path


def test_a_change_fails_by_object_and_field(cli, project):
    write(project, {"m/app.yaml": workload(image="example.com/app:2")})
    before = snapshot_of(project / "golden")
    run = cli("test", "a", "--junit", "report.xml")
    difference = "Deployment ns/app: containers[main].image: example.com/app:1 -> example.com/app:2"
    assert run[:2] == (1, f"FAILED a\n  {difference}\n0 passed, 1 failed\n")
    assert ElementTree.parse(project / "report.xml").find("testsuite/testcase[@name='a']/failure").text == difference
    assert snapshot_of(project / "golden") == before


CONFLICT = "<<<<<<< HEAD\nkind: A\n=======\nkind: B\n>>>>>>> other\n"


@pytest.mark.parametrize("content", [None, "", "# only a comment\n", "a: [", "\0", "kind: Deployment\n" + CONFLICT])
def test_a_missing_empty_or_corrupt_golden_fails_and_update_repairs_it(cli, project, content):
    before = snapshot_of(project)
    (project / DEPLOYMENT).unlink()
    write(project, {} if content is None else {DEPLOYMENT: content})
    run = cli("test")
    assert run.status == 1
    assert ("Deployment ns/app: added" if content is None else DEPLOYMENT) in run.out
    assert cli("test", "--update").status == 0
    assert snapshot_of(project) == before


def test_no_goldens_and_extra_goldens_fail(cli, project):
    write(project, {"render.yaml": "sources: [m/app.yaml]\ntargets: {a: , new: }"})
    run = cli("test")
    assert all(
        each in run.out
        for each in ("ConfigMap ns/settings: removed", "golden/new: there are no golden files", "FAILED b")
    )
    cli("test", "--update")
    assert list(snapshot_of(project / "golden")) == ["a/deployment_ns_app.yaml", "new/deployment_ns_app.yaml"]


def test_layout_does_not_count_and_an_update_leaves_it(cli, project):
    reordered = "# mine\n" + stream(dict(reversed(workload().items()))).replace("\n", "\r\n")
    write(project, {DEPLOYMENT: reordered})
    assert cli("test").status == 0
    write(project, {"m/map.yaml": config_map(a="1")})
    stamp = (project / DEPLOYMENT).stat()
    cli("test", "--update")
    assert (project / DEPLOYMENT).read_bytes() == reordered.encode()
    assert (project / DEPLOYMENT).stat().st_mtime_ns == stamp.st_mtime_ns


def test_masks_and_secrets(cli, project):
    write(project, {"render.yaml": "sources: [m]\nmask: ['containers[*].image']\ntargets: {a: , b: }"})
    write(project, {"m/secret.yaml": "# was hunter1\n" + stream(secret(password="hunter2"))})
    cli("test", "--update")
    assert not any(b"hunter" in content for content in snapshot_of(project / "golden").values())
    write(project, {"m/secret.yaml": secret(password="other"), "m/app.yaml": workload(image="example.com/app:2")})
    assert cli("test").status == 0
    write(project, {"m/secret.yaml": secret(renamed="other")})
    assert "stringData.password: removed" in cli("test").out


def test_an_update_records_nothing_with_errors(cli, project):
    before = snapshot_of(project / "golden")
    write(project, {"m/service.yaml": service(target="nowhere")})
    run = cli("test", "--update")
    assert (run.status, "[target-port-unknown]" in run.out) == (1, True)
    assert snapshot_of(project / "golden") == before


def test_an_update_keeps_other_targets_and_the_user_s_files(cli, project):
    mine = {
        "golden/a/README.md": "mine",
        "golden/a/notes.yaml": "a: 1",
        "golden/a/copy.yaml": (project / DEPLOYMENT).read_text(),
    }
    write(project, mine)
    other = snapshot_of(project / "golden/b")
    (project / "m/map.yaml").unlink()
    run = cli("test", "a", "--update")
    assert (run.status, "copy.yaml: render did not write this file" in run.out) == (1, True)
    assert snapshot_of(project / "golden/a").keys() == {
        "README.md",
        "notes.yaml",
        "copy.yaml",
        "deployment_ns_app.yaml",
    }
    assert snapshot_of(project / "golden/b") == other


def test_another_project_in_the_folder_keeps_its_goldens(cli, project):
    before = snapshot_of(project / "golden")
    write(project, {"other.yaml": "sources: [m]\ntargets: {c: }"})
    assert cli("test", "-f", "other.yaml", "--update").status == cli("test").status == 0
    assert snapshot_of(project / "golden").items() > before.items()


def test_a_backported_proxy_conflicts_in_no_golden_file(cli, tmp_path):
    def commit(message, files):
        write(tmp_path, files)
        assert cli("test", "--update").status == 0
        git("add", "."), git("commit", "-m", message)

    def bundle(version):
        return f"images:\n  other: example.com/other:{version}\n  kube-rbac-proxy: example.com/proxy:1\n"

    config = "bundle: bundle.yaml\nsources: [apps.yaml]\n"
    git("init", "--initial-branch=main")
    commit(
        "Start",
        {
            "render.yaml": config,
            "bundle.yaml": bundle(1),
            "apps.yaml": stream(workload(), workload("other", image="example.com/other")),
        },
    )
    git("branch", "release")
    commit("Move on", {"bundle.yaml": bundle(2)})
    commit("Protect", {"render.yaml": config + "protect: [app]\n"})
    git("switch", "release")
    commit("Patch release", {"bundle.yaml": bundle(1.1)})
    git("cherry-pick", "main")
    assert cli("test").status == 0
    assert "example.com/proxy:1" in (tmp_path / "golden/default/deployment_ns_app.yaml").read_text()
    assert "example.com/other:1.1" in (tmp_path / "golden/default/deployment_ns_other.yaml").read_text()


SUITE = """
import pytest

@pytest.mark.parametrize("name", ["a", "b", "c/d"])
def test_it(name, manifest_snapshot):
    found = [{"apiVersion": "v1", "kind": kind, "metadata": {"name": "x"}, "data": {"k": VALUE}} for kind in KINDS]
    assert found == manifest_snapshot
"""


def test_the_pytest_fixture(pytester):
    def run(*options, value="one", kinds=("ConfigMap", "Secret")):
        pytester.makepyfile(test_suite=SUITE.replace("VALUE", repr(value)).replace("KINDS", repr(kinds)))
        return pytester.runpytest_subprocess("-p", "no:cacheprovider", "--tb=line", *options)

    golden = pytester.path / "golden"
    run().assert_outcomes(failed=3)
    assert not golden.exists()
    run("--snapshot-update", "-n", "2").assert_outcomes(passed=3)
    write(golden, {"test_suite/test_it[a]/README.md": "mine"})
    recorded = snapshot_of(golden)
    assert len(recorded) == 7
    assert run().ret == 0
    run(value="two").stdout.fnmatch_lines(["*ConfigMap x: data.k: one -> two*"])
    assert run("--snapshot-update", "-k", "test_it[a]", kinds=("ConfigMap",)).ret == 0
    assert recorded.keys() - snapshot_of(golden).keys() == {"test_suite/test_it[a]/secret_x.yaml"}


def test_a_copied_folder_and_a_neighbour_s_goldens_survive(cli, project):
    shutil.copytree("golden/a", "golden/a-v1")
    write(project, {"sub/render.yaml": "golden: ../golden\nsources: [../m]\ntargets: {c: }"})
    assert cli("test", "-f", "sub", "--update").status == 0
    before = snapshot_of("golden")
    assert cli("test", "--update").out == "2 passed, 0 failed\n"
    assert snapshot_of("golden") == before

    write(project, {"sub/render.yaml": "golden: ../golden\nsources: [../m/map.yaml]\ntargets: {a: }"})
    assert "which has a target of the same name" in cli("test", "-f", "sub", "--update").err
    assert snapshot_of("golden") == before


def test_goldens_of_format_1_pass_and_an_update_takes_out_their_secrets(cli, tmp_path):
    shutil.copytree(TESTDATA / "format-1", tmp_path, dirs_exist_ok=True)
    before, run = snapshot_of("golden"), cli("test")
    assert (run.status, "configmap_addon.yaml: holds a secret, in data." in run.out) == (0, True)
    assert cli("test", "--update").status == 0
    after = snapshot_of("golden")
    assert not any(b"hunter2" in content for content in after.values())
    assert after["dev/configmap_plain.yaml"] == before["dev/configmap_plain.yaml"]
    assert cli("test").out == "2 passed, 0 failed\n"


def test_a_provider_s_extra_files_are_held_to_goldens(cli, tmp_path):
    shutil.copytree(TESTDATA / "providers", tmp_path, dirs_exist_ok=True, ignore=shutil.ignore_patterns("golden"))
    options = ("-f", "cloudstack-components")
    assert cli("test", *options, "--update").status == 0
    assert "duplicate-object" not in cli("check", "cloudstack-components/golden/default").out
    bundles = tmp_path / "bundles.yaml"
    bundles.write_text(bundles.read_text().replace("cluster-api-controller:", "cluster-api-controller:next-"))
    run = cli("test", *options)
    assert (run.status, "extra/clusterctl.yaml: text: changed" in run.out) == (1, True)
