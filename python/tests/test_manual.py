import doctest
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("page", ["README.md", "docs/python.md", "python/lanework/__init__.py"])
def test_the_examples_print_what_they_show(page, monkeypatch):
    monkeypatch.chdir(ROOT)
    text = re.sub("^```.*", "", Path(page).read_text(), flags=re.MULTILINE)
    examples = doctest.DocTestParser().get_doctest(text, {}, page, page, 0)
    failed, attempted = doctest.DocTestRunner().run(examples)
    assert attempted
    assert not failed
