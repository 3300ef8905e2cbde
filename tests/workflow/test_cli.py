import pytest

from sparsomics.cli import main, snakemake_arguments
from sparsomics.config import load as load_settings
from sparsomics.errors import InputError
from sparsomics.home import ROOT


@pytest.fixture(autouse=True)
def in_project(project, monkeypatch):
    monkeypatch.chdir(project.folder)


def test_init_writes_a_config_that_loads_and_never_overwrites_one(project, capsys):
    main(["init", "gene.tsv", "lipid.tsv", "--samples", "samples.tsv"])
    assert "spls/gene__lipid" in load_settings("config.yaml")["analyses"]

    (project.folder / "config.yaml").write_text("edited")
    with pytest.raises(SystemExit, match="2"):
        main(["init", "gene.tsv"])
    assert "config.yaml exists" in capsys.readouterr().err
    assert (project.folder / "config.yaml").read_text() == "edited"


def test_run_passes_options_on_and_finds_the_shipped_profiles(project):
    from snakemake.cli import get_argument_parser

    def parsed(*words):
        return get_argument_parser().parse_args(snakemake_arguments(words))

    project.configure()
    options = parsed("config.yaml", "--config", "seed=1", "-c3")
    assert ([str(path) for path in options.configfile], options.config) == (["config.yaml"], ["seed=1"])
    assert options.cores == 3 and parsed().cores >= 1
    assert parsed("config.yaml", "battery").targets == ["battery"]
    assert parsed("--profile", "slurm").profile == [str(ROOT / "profiles/slurm")]
    for words in [("--cores", "2", "config.yaml"), ("--configfile", "config.yaml")]:
        assert [str(path) for path in parsed(*words).configfile] == ["config.yaml"]


def test_run_refuses_data_files_in_place_of_a_config():
    with pytest.raises(InputError, match="sparsomics init"):
        snakemake_arguments(["gene.tsv", "lipid.tsv"])
