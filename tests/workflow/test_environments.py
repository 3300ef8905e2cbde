"""The conda environments stay in step with pyproject.toml and with what the steps import."""

import re
import subprocess
import sys
import tomllib
from functools import cache
from importlib.metadata import packages_distributions

import grimp
import pytest
import yaml
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet

from sparsomics.home import PACKAGE, ROOT
from sparsomics.workflow import fingerprints

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
REQUIRED = {
    item.name: item.specifier
    for item in map(Requirement, PROJECT["project"]["dependencies"])
    if not item.marker
}
RULES = "".join(path.read_text() for path in sorted((ROOT / "workflow/rules").glob("*.smk")))
ENVIRONMENT_OF = {
    step: name
    for name, step in re.findall(r'envs/(\w+)\.yaml".*?step\("(\w+)"', RULES, re.DOTALL)
    if step != "publish"
}


def pins(name):
    listed = yaml.safe_load((ROOT / "envs" / f"{name}.yaml").read_text())["dependencies"]
    flat = [pin for entry in listed for pin in (entry["pip"] if isinstance(entry, dict) else [entry])]
    return dict(re.split("=+", pin.replace("matplotlib-base", "matplotlib")) for pin in flat if pin != "pip")


@cache
def import_graph():
    return grimp.build_graph("sparsomics", include_external_packages=True, cache_dir=None)


def reached(step):
    return import_graph().find_upstream_modules(f"sparsomics.workflow.steps.{step}")


def imported_distributions(step):
    modules = {name.split(".")[0] for name in reached(step)}
    # numba brings llvmlite, matplotlib cycler, and anndata zarr.
    return modules - set(sys.stdlib_module_names) - {"sparsomics", "llvmlite", "cycler", "zarr"}


@pytest.fixture(scope="module")
def distribution_of():
    return {module: names[0].lower().replace("_", "-") for module, names in packages_distributions().items()}


@pytest.mark.parametrize("name", sorted(set(ENVIRONMENT_OF.values())))
def test_pins_are_versions_that_the_package_allows(name):
    allowed = REQUIRED | {"python": SpecifierSet(PROJECT["project"]["requires-python"])}
    for package, version in pins(name).items():
        assert f"{version}.99" in allowed[package], package


def test_the_environments_agree_on_each_version():
    listed = {pin for name in set(ENVIRONMENT_OF.values()) for pin in pins(name).items()}
    assert len(listed) == len(dict(listed))


@pytest.mark.parametrize("step", sorted(ENVIRONMENT_OF))
def test_an_environment_lists_what_its_step_imports(step, distribution_of):
    needed = {distribution_of[module] for module in imported_distributions(step)}
    assert needed - set(pins(ENVIRONMENT_OF[step])) == set()


@pytest.mark.parametrize("step", sorted(ENVIRONMENT_OF))
def test_a_step_is_fingerprinted_with_all_the_code_that_it_imports(step):
    watched = fingerprints.sources([], draws=step in ("report", "battery"))
    files = (PACKAGE.parent / f"{name.replace('.', '/')}.py" for name in reached(step))
    assert {file for file in files if file.exists()} <= set(watched)


def test_a_new_version_of_a_package_changes_the_environments_that_list_it(monkeypatch):
    def digests():
        return {name: fingerprints.environment(name, in_conda=False) for name in ("prepare", "fit", "report")}

    before, installed = digests(), fingerprints.versions
    for package, listing in [("numba", {"fit", "report"}), ("matplotlib", {"report"})]:
        monkeypatch.setattr(
            fingerprints, "versions", lambda names, new=package: installed(set(names) - {new})
        )
        assert {name for name, value in digests().items() if value != before[name]} == listing


def test_what_starts_every_job_needs_no_package():
    command = [sys.executable, "-I", "-S", PACKAGE / "workflow/steps/__main__.py"]
    assert subprocess.run(command, capture_output=True, text=True).stderr.startswith("usage: ")


def test_every_dependency_has_a_tested_version():
    tested = {Requirement(pin).name for pin in PROJECT["tool"]["uv"]["constraint-dependencies"]}
    assert set(REQUIRED) - tested == set()
