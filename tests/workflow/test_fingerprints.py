import os

from sparsomics.workflow import fingerprints
from sparsomics.workflow.fingerprints import Checksums


def test_remembered_checksums_notice_new_content_of_the_same_size_and_date(tmp_path, monkeypatch):
    read = []
    checksum = fingerprints.sha256
    monkeypatch.setattr(fingerprints, "sha256", lambda path: read.append(path) or checksum(path))
    monkeypatch.setattr(fingerprints, "_SETTLED_SECONDS", -1)
    table = tmp_path / "table.tsv"

    def digest():
        checksums = Checksums(tmp_path / "memory.json")
        value = checksums.of([table])
        checksums.save()
        return value

    table.write_text("1.0")
    old = table.stat()
    first = digest()
    assert digest() == first and len(read) == 1

    while table.stat().st_ctime_ns == old.st_ctime_ns:
        table.write_text("2.0")
        os.utime(table, ns=(old.st_atime_ns, old.st_mtime_ns))
    assert digest() != first
    table.write_text("1.0")
    assert digest() == first
