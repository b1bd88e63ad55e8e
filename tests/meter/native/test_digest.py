import pytest

from meter.native import digest
from meter.native.digest import compute_source_digest


@pytest.fixture
def source_root(tmp_path, monkeypatch):
    monkeypatch.setattr(digest, "SOURCE_ROOT", tmp_path)
    (tmp_path / "first.py").write_text("a = 1\n")
    (tmp_path / "second.py").write_text("b = 2\n")
    return tmp_path


def test_digest_depends_on_matching_files_only(source_root):
    original_digest = compute_source_digest("*.py")
    (source_root / "notes.txt").write_text("unrelated")
    assert compute_source_digest("*.py") == original_digest
    (source_root / "second.py").write_text("b = 3\n")
    assert compute_source_digest("*.py") != original_digest


def test_pattern_that_matches_no_file_is_an_error(source_root):
    with pytest.raises(FileNotFoundError, match=r"'moved/\*\.py' matches no file"):
        compute_source_digest("*.py", "moved/*.py")
