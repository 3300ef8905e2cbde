import pytest

from sparsomics.cohort.structure_files import read_structure
from sparsomics.errors import InputError
from sparsomics.io.options import BlockOptions

PROBES = ["p1", "p2", "p3", "p4"]


def test_an_edge_between_genes_joins_all_their_probes(tmp_path):
    (path := tmp_path / "edges.tsv").write_text("from\tto\tkind\nA\tB\tbinds\nB\tA\tbinds\nC\tlost\tbinds\n")
    known = read_structure(BlockOptions("", graph=str(path)), PROBES, {"symbol": ["A", "B", "A", "C"]})
    assert known.edges.T.tolist() == [[0, 1], [1, 2]]
    assert known.unmatched_in_graph.tolist() == ["lost"]


def test_numbered_genes_match_a_column_of_ids_but_not_one_of_lengths(tmp_path):
    (path := tmp_path / "sets.gmt").write_text("set\t\t7157\t672\n")
    options, numbers = BlockOptions("", feature_groups=str(path)), ["672", "900", "7157", "12"]
    assert read_structure(options, PROBES, {"entrez": numbers}).memberships[1].tolist() == [0, 2]
    with pytest.raises(InputError, match="No name in `feature_groups` matches"):
        read_structure(options, PROBES, {"length": numbers})


def test_a_column_of_labels_leaves_blank_features_in_no_group():
    known = read_structure(BlockOptions("", feature_groups="Class"), PROBES, {"class": ["b", "NA", "a", "b"]})
    assert known.group_names.tolist() == ["a", "b"]
    assert known.memberships.tolist() == [[0, 1, 1], [2, 0, 3]]
