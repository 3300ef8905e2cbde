import re
from collections import Counter

from sparsomics.home import PACKAGE


def test_no_two_classes_share_a_name():
    sources = [path.read_text(encoding="utf-8") for path in PACKAGE.rglob("*.py")]
    counts = Counter(re.findall(r"^class (\w+)", "\n".join(sources), re.MULTILINE))
    assert len(counts) > 100 and [name for name, count in counts.items() if count > 1] == []
